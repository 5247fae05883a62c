// Linked into the user's program or library. It registers each -dc module with the image that holds
// it: one of this file's own, or one of a file that was linked against this one and claims it.
//
// The link defines cuweld_unit, and makes cuweld_register each __cudaRegisterLinkedBinary<id>.
#include "record.h"

#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))

// NOLINTBEGIN(bugprone-reserved-identifier): the CUDA runtime's own names
void **__cudaRegisterFatBinary(const Wrapper *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
void __cudaRegisterVar(void **handle, void *host, const char *device, const char *name,
                       int external, size_t size, int constant, int global);
// NOLINTEND(bugprone-reserved-identifier)

HIDDEN extern Unit cuweld_unit;
HIDDEN void **cuweld_open_image(uint64_t index);
HIDDEN void cuweld_register(void (*callback)(void **), const Wrapper *wrapper);

#define STOP(...) (dprintf(STDERR_FILENO, "cuweld: error: " __VA_ARGS__), _exit(127))
#define TABLE(Type, record, field) ((const Type *)((const char *)(record) + (record)->field.offset))

// NVIDIA's code raises floating-point exceptions, and the program may trap them. <fenv.h> would
// make every link need libm.
typedef struct FloatState {
  uint32_t x87[7], sse;
} FloatState;

static FloatState hold_exceptions(void) {
  FloatState state;
  __asm__ volatile("fnstenv %0; stmxcsr %1" : "=m"(state.x87), "=m"(state.sse)); // Masks the x87's
  uint32_t masked = state.sse | 0x1f80;
  __asm__ volatile("ldmxcsr %0" : : "m"(masked) : "memory");
  return state;
}

static void restore_exceptions(const FloatState *state) {
  __asm__ volatile("fnclex; fldenv %0; ldmxcsr %1" : : "m"(state->x87), "m"(state->sse) : "memory");
}

// A search of the process's files for records. It stops when `visit` is true.
typedef struct Search {
  bool (*visit)(struct Search *search, Unit *unit);
  const void *wanted;
  Unit *found;
  const char *file;
} Search;

static Unit *unit_of_note(const ElfW(Nhdr) * note) {
  const char *owner = (const char *)(note + 1);
  if (note->n_type != RECORD_NOTE_TYPE || note->n_namesz != sizeof RECORD_OWNER ||
      memcmp(owner, RECORD_OWNER, sizeof RECORD_OWNER) != 0)
    return NULL;
  const RecordHeader *record = (const RecordHeader *)(owner + 8);
  if (record->version != RECORD_VERSION) return NULL; // A newer one knows ours, and checks both
  int64_t distance = 0;
  memcpy(&distance, record->unit, sizeof distance);
  return (Unit *)((const char *)record->unit + distance);
}

static int search_file(struct dl_phdr_info *file, size_t size, void *data) {
  (void)size;
  Search *search = data;
  search->file = *file->dlpi_name ? file->dlpi_name : program_invocation_name;
  for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
       part++) {
    if (part->p_type != PT_NOTE) continue;
    const char *notes =
        (const char *)(file->dlpi_addr + part->p_vaddr); // NOLINT(performance-no-int-to-ptr)
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= part->p_memsz;) {
      const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
      at += sizeof *note + ((note->n_namesz + 3UL) & ~3UL) + ((note->n_descsz + 3UL) & ~3UL);
      Unit *unit = at <= part->p_memsz ? unit_of_note(note) : NULL;
      if (unit && search->visit(search, unit)) {
        search->found = unit;
        return 1;
      }
    }
  }
  return 0;
}

static Search find(bool (*visit)(Search *, Unit *), const void *wanted) {
  Search search = {.visit = visit, .wanted = wanted};
  dl_iterate_phdr(search_file, &search);
  return search;
}

static bool is_unit(Search *search, Unit *unit) { return unit == search->wanted; }

static bool has_identity(const Unit *unit, const RecordDigest *identity) {
  return memcmp(&unit->record->identity, identity, sizeof *identity) == 0;
}

static bool is_library(Search *search, Unit *unit) { return has_identity(unit, search->wanted); }

static const char *file_of(const Unit *unit) { return find(is_unit, unit).file; }

static Unit *library_of(const Unit *unit, uint32_t index) {
  const RecordLibrary *library = &TABLE(RecordLibrary, unit->record, libraries)[index];
  Unit *found = find(is_library, &library->identity).found;
  if (!found)
    STOP("%s was rebuilt or replaced after %s was linked with its device code\n"
         "  fix: link %s again\n",
         (const char *)unit->record + library->name, file_of(unit), file_of(unit));
  return found;
}

static void check_libraries(void) {
  for (uint32_t i = 0; i < cuweld_unit.record->libraries.count; i++) library_of(&cuweld_unit, i);
}

// Where `library` stands among those that `unit` was linked against, or their count.
static uint32_t library_index(const Unit *unit, const Unit *library) {
  const RecordLibrary *libraries = TABLE(RecordLibrary, unit->record, libraries);
  uint32_t index = 0;
  while (index < unit->record->libraries.count &&
         !has_identity(library, &libraries[index].identity))
    index++;
  return index;
}

// A link that saw another one holds all that the other's image had to share.
static bool supersedes(const Unit *unit, const Unit *other) {
  return unit == other || library_index(unit, other) < unit->record->libraries.count;
}

// Claims are sorted by library, then by module.
static const RecordClaim *claim_on(const Unit *unit, const Unit *library, uint32_t module) {
  const RecordClaim *claims = TABLE(RecordClaim, unit->record, claims);
  uint64_t wanted = (uint64_t)library_index(unit, library) << 32 | module;
  for (uint32_t low = 0, high = unit->record->claims.count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    uint64_t key = (uint64_t)claims[middle].library << 32 | claims[middle].module;
    if (key == wanted) return &claims[middle];
    if (key < wanted)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

typedef struct Contest {
  const Unit *library;
  uint32_t module;
  UnitBinding *best;
} Contest;

static bool take_better_claim(Search *search, Unit *unit) {
  const Contest *contest = search->wanted;
  const RecordClaim *claim = claim_on(unit, contest->library, contest->module);
  if (claim && !supersedes(contest->best->owner, unit))
    *contest->best = (UnitBinding){unit, claim->image};
  return false;
}

static bool is_rival(Search *search, Unit *unit) {
  const Contest *contest = search->wanted;
  return claim_on(unit, contest->library, contest->module) &&
         !supersedes(contest->best->owner, unit);
}

// The image for a module: that of the one link which saw all the others that claim it.
static UnitBinding choose_image(Unit *library, uint32_t module) {
  UnitBinding best = {library, TABLE(RecordModule, library->record, modules)[module].image};
  Contest contest = {library, module, &best};
  find(take_better_claim, &contest);
  Search rival = best.owner == library ? (Search){0} : find(is_rival, &contest);
  if (rival.found)
    STOP("%s and %s each have their own copy of the device variables or function addresses of %s\n"
         "  no link saw both of them as they are now, so their state would split\n"
         "  fix: link the program, or one library that needs both, with cuweld\n",
         file_of(best.owner), rival.file, file_of(library));
  if (best.image == RECORD_NO_IMAGE)
    STOP("the device code of %s is incomplete: it needs %s\n"
         "  fix: link the program with cuweld, and with the objects that define them\n",
         file_of(library), (const char *)library->record + library->record->missing);
  return best;
}

static void *exported(const Unit *owner, const char *name) {
  for (uint64_t i = 0; i < owner->export_count; i++)
    if (strcmp(owner->exports[i].name, name) == 0) return owner->exports[i].function;
  return NULL;
}

// An image is loaded once for each copy of the runtime that it is registered with. So all who share
// it must call the same copy, and a static one is passed over by changing the slots.
static void share_runtime(const Unit *owner) {
  Unit *self = &cuweld_unit;
  const RecordHeader *record = self->record;
  static bool forwarded;
  if (self->runtime == owner->runtime) return;
  for (uint32_t i = 0; i < record->forwards.count && !forwarded; i++) {
    void *function = exported(owner, (const char *)record + TABLE(uint32_t, record, forwards)[i]);
    if (!function) break;
    self->slots[i] = function;
    if (i + 1 < record->forwards.count) continue;
    forwarded = true;
    self->runtime = owner->runtime;
    return;
  }
  STOP("%s and %s share device code, but each has its own copy of the CUDA runtime\n"
       "  fix: link both with -lcudart, from one toolkit\n",
       file_of(self), file_of(owner));
}

// A library that was running before this file was loaded has chosen its images already.
static UnitBinding check_claim(const RecordClaim *claim) {
  Unit *library = library_of(&cuweld_unit, claim->library);
  if (!library->started) return choose_image(library, claim->module);
  UnitBinding binding = library->bindings[claim->module];
  if (!supersedes(binding.owner, &cuweld_unit))
    STOP("%s needs to share device variables or function addresses with %s\n"
         "  which is already running with the copy in %s, so their state would split\n"
         "  fix: load %s first, or link all their users into one program or library with cuweld\n",
         file_of(&cuweld_unit), file_of(library), file_of(binding.owner), file_of(&cuweld_unit));
  return binding;
}

static void register_shadow(const UnitShadow *shadow) {
  UnitBinding binding = check_claim(&TABLE(RecordClaim, cuweld_unit.record, claims)[shadow->claim]);
  void **handle = binding.owner->open_image(binding.image);
  __cudaRegisterVar(handle, shadow->address, shadow->name, shadow->name, 0, shadow->size,
                    (int)shadow->constant, 0);
  __cudaRegisterFatBinaryEnd(handle);
}

// Every file is relocated before any constructor runs, so all records can be read by now. This runs
// ahead of the file's other constructors, which may call the runtime.
__attribute__((constructor(101))) static void start(void) {
  Unit *self = &cuweld_unit;
  const RecordHeader *record = self->record;
  if (self->started) return;
  FloatState state = hold_exceptions();
  check_libraries();
  for (uint32_t i = 0; i < record->modules.count; i++) {
    self->bindings[i] = choose_image(self, i);
    share_runtime(self->bindings[i].owner);
  }
  for (uint32_t i = 0; i < record->claims.count; i++)
    share_runtime(check_claim(&TABLE(RecordClaim, record, claims)[i]).owner);
  for (uint32_t i = 0; i < record->modules.count; i++) share_runtime(self->bindings[i].owner);
  self->started = true;
  for (uint64_t i = 0; i < self->shadow_count; i++) register_shadow(&self->shadows[i]);
  restore_exceptions(&state);
}

static void close_images(void) {
  FloatState state = hold_exceptions();
  for (uint64_t i = cuweld_unit.image_count; i-- > 0;) {
    UnitImage *image = &cuweld_unit.images[i];
    if (image->handle) __cudaUnregisterFatBinary(image->handle);
    image->handle = NULL;
  }
  restore_exceptions(&state);
}

// A claimed library calls this before our own constructors have run.
void **cuweld_open_image(uint64_t index) {
  static bool any_open;
  UnitImage *image = &cuweld_unit.images[index];
  if (image->handle) return image->handle;
  if (!any_open) check_libraries();
  const void **fatbin = image->wrapper->modules;
  for (uint64_t i = 0; i < image->source_count; i++)
    if (image->sources[i]) *fatbin++ = image->sources[i]->fatbin;
  image->handle = __cudaRegisterFatBinary(image->wrapper);
  if (!any_open) atexit(close_images);
  any_open = true;
  return image->handle;
}

// Constructors mostly run in the order of the modules, so each search starts where the last ended.
static uint32_t module_index(const Wrapper *wrapper) {
  static uint32_t at;
  uint32_t count = cuweld_unit.record->modules.count;
  for (uint32_t tries = 0; tries < count; tries++, at = (at + 1) % count)
    if (cuweld_unit.wrappers[at] == wrapper) return at;
  STOP("%s holds a module that its device link did not see\n", file_of(&cuweld_unit));
}

// nvcc's stub waits for the last module. Registering each at once lets a static constructor launch
// the kernels of those before it.
void cuweld_register(void (*callback)(void **), const Wrapper *wrapper) {
  start();
  FloatState state = hold_exceptions();
  UnitBinding binding = cuweld_unit.bindings[module_index(wrapper)];
  void **handle = binding.owner->open_image(binding.image);
  callback(handle);
  __cudaRegisterFatBinaryEnd(handle);
  restore_exceptions(&state);
}
