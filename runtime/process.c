// Surveys the process: lists the files that are loaded, finds the units in them, and matches each
// unit's libraries with the loaded ones. It reads the files' program headers and dynamic symbol
// tables in memory by itself, since dlopen and dlsym could run a file's constructors out of turn.
// It also has the two ways of keeping a file loaded.
#include "private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *cuweld_allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory) STOP("out of memory\n");
  return memory;
}

SummaryExtension cuweld_summary_extension(const Unit *unit) {
  return is_extended(unit) ? *(const SummaryExtension *)(unit->summary + 1)
                           : (SummaryExtension){.source_count = unit->summary->sources.count};
}

uint8_t cuweld_source_flags(const Unit *unit, uint32_t index) {
  uint32_t flags = cuweld_summary_extension(unit).source_flags;
  return flags ? AT(uint8_t, unit->summary, flags)[index] : 0;
}

// A fatbin's header has 16 bytes, and its second half is the size of the entries.
static uint64_t fatbin_size(const void *fatbin) { return 16 + *AT(uint64_t, fatbin, 8); }

static void *at(const LoadedFile *file, uintptr_t offset) {
  return (void *)(file->base + offset); // NOLINT(performance-no-int-to-ptr)
}

static const ElfW(Phdr) * segment_of(const LoadedFile *file, const void *address) {
  for (const ElfW(Phdr) *segment = file->segments; segment < file->segments + file->segment_count;
       segment++)
    if (segment->p_type == PT_LOAD &&
        (uintptr_t)address - (file->base + segment->p_vaddr) < segment->p_memsz)
      return segment;
  return NULL;
}

bool cuweld_holds(const LoadedFile *file, const void *address) { return segment_of(file, address); }

static uintptr_t dynamic_value(const LoadedFile *file, ElfW(Sxword) tag) {
  for (const ElfW(Phdr) *segment = file->segments; segment < file->segments + file->segment_count;
       segment++)
    for (const ElfW(Dyn) *entry = at(file, segment->p_vaddr);
         segment->p_type == PT_DYNAMIC && entry->d_tag; entry++)
      if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

// Returns the table that a dynamic entry points to, or NULL. In most files the dynamic linker has
// added the file's base to some of these entries, so the value may be an address or an offset.
static const void *dynamic_table(const LoadedFile *file, ElfW(Sxword) tag) {
  uintptr_t value = dynamic_value(file, tag);
  return value ? at(file, value < file->base ? value : value - file->base) : NULL;
}

void *cuweld_symbol(const LoadedFile *file, const char *prefix, const char *id) {
  const uint32_t *gnu = dynamic_table(file, DT_GNU_HASH),
                 *plain = gnu ? NULL : dynamic_table(file, DT_HASH);
  const uint32_t *chain = NULL;
  uint32_t hash = 5381, index = 1, end = plain ? plain[1] : 0;
  if (gnu && gnu[0]) {
    for (const char *c = prefix; *c; c++) hash = hash * 33 + (uint8_t)*c;
    for (const char *c = id; *c; c++) hash = hash * 33 + (uint8_t)*c;
    const uint64_t *filter = (const uint64_t *)(gnu + 4);
    const uint32_t *buckets = (const uint32_t *)(filter + gnu[2]);
    if (!(filter[hash / 64 % gnu[2]] >> hash % 64 & 1) || (index = buckets[hash % gnu[0]]) < gnu[1])
      return NULL;
    chain = buckets + gnu[0] - gnu[1];
    for (end = index; !(chain[end++] & 1);) continue;
  }
  const ElfW(Sym) *symbols = dynamic_table(file, DT_SYMTAB);
  const char *names = dynamic_table(file, DT_STRTAB);
  for (size_t length = strlen(prefix); index < end && symbols && names; index++) {
    const char *name = names + symbols[index].st_name;
    if (symbols[index].st_shndx && !strncmp(name, prefix, length) && !strcmp(name + length, id))
      return at(file, symbols[index].st_value);
  }
  return NULL;
}

// Returns the number of the file's dynamic symbols. A GNU hash table does not store that, but the
// chain that starts last ends with the last symbol.
static uint32_t symbol_count(const LoadedFile *file) {
  const uint32_t *gnu = dynamic_table(file, DT_GNU_HASH), *plain = dynamic_table(file, DT_HASH);
  if (plain || !gnu) return plain ? plain[1] : 0;
  const uint32_t *buckets = gnu + 4 + 2 * (size_t)gnu[2];
  uint32_t last = 0;
  for (uint32_t i = 0; i < gnu[0]; i++)
    if (buckets[i] > last) last = buckets[i];
  while (last && !(buckets[gnu[0] + last - gnu[1]] & 1)) last++;
  return last + 1;
}

// Returns the name of the dynamic symbol of this index, if it is of the kind that is asked for:
// with `is_defined` a global function that the file defines, and otherwise any symbol that it
// leaves undefined. For any other symbol it returns "".
static const char *function_name(const LoadedFile *file, uint32_t index, bool is_defined) {
  const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_table(file, DT_SYMTAB) + index;
  return (is_defined ? symbol->st_shndx && symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)
                     : !symbol->st_shndx)
             ? (const char *)dynamic_table(file, DT_STRTAB) + symbol->st_name
             : "";
}

static void add_unit(Process *process, LoadedUnit loaded) {
  // The array is full, and doubles, whenever the count is 0 or a power of two.
  if (!(process->count & (process->count - 1))) {
    LoadedUnit *units = cuweld_allocate(2 * process->count, sizeof *units);
    if (process->count) memcpy(units, process->units, process->count * sizeof *units);
    free(process->units);
    process->units = units;
  }
  loaded.is_related = loaded.unit == &cuweld_unit;
  process->units[process->count++] = loaded;
}

// Adds the unit that each Signpost among the file's constructors leads to.
static void follow_signposts(Process *process, const LoadedFile *file) {
  const char *const *constructors = at(file, dynamic_value(file, DT_INIT_ARRAY));
  for (size_t i = 0; i < dynamic_value(file, DT_INIT_ARRAYSZ) / sizeof(void *); i++) {
    const Signpost *post = AT(Signpost, constructors[i], SIGNPOST_OFFSET);
    const ElfW(Phdr) *segment = segment_of(file, constructors[i]);
    if (segment && segment_of(file, (const char *)(post + 1) - 1) == segment &&
        !memcmp(post, SIGNPOST_MAGIC, sizeof SIGNPOST_MAGIC))
      add_unit(process, (LoadedUnit){(Unit *)AT(Unit, &post->unit, post->unit), .file = file});
  }
}

// Tells whether the file has a record of this version, and with this identity unless that is NULL.
static bool has_record(const LoadedFile *file, uint32_t version, const RecordDigest *identity) {
  for (const ElfW(Phdr) *segment = file->segments; segment < file->segments + file->segment_count;
       segment++) {
    for (size_t next = 0;
         segment->p_type == PT_NOTE && next + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
      const ElfW(Nhdr) *note = at(file, segment->p_vaddr + next);
      const RecordHeader *header = AT(RecordHeader, note + 1, 8);
      next += sizeof *note + ((note->n_namesz + 3UL) & ~3UL) + ((note->n_descsz + 3UL) & ~3UL);
      if (next <= segment->p_memsz && note->n_type == RECORD_NOTE_TYPE &&
          note->n_namesz == sizeof RECORD_OWNER &&
          !memcmp(note + 1, RECORD_OWNER, sizeof RECORD_OWNER) && header->version == version &&
          (!identity || !memcmp(&header->identity, identity, sizeof *identity)))
        return true;
    }
  }
  return false;
}

static LoadedFile file_of(const struct dl_phdr_info *info) {
  return (LoadedFile){*info->dlpi_name           ? info->dlpi_name
                      : *program_invocation_name ? program_invocation_name
                                                 : "the program",
                      info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
}

// The callback of dl_iterate_phdr, which runs twice: first to count the files, and then, once
// process->files is allocated, to list them. The second run uses process->count as its cursor.
static int add_file(struct dl_phdr_info *info, size_t size, void *data) {
  (void)size;
  Process *process = data;
  if (process->files && process->count == process->file_count) return 1;
  if (process->files)
    process->files[process->count++] = file_of(info);
  else
    process->file_count++;
  return 0;
}

static const char *base_of(const char *path) {
  return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool is_same_unit(const Unit *unit, const RecordDigest *identity) {
  return !memcmp(&unit->record->identity, identity, sizeof *identity);
}

// Finds the loaded library that a proxy stands for, or returns NULL. The best match has the
// library's name and exports its first module, and the name counts for more than the module.
static const LoadedFile *find_foreign(const Process *process, const Unit *proxy) {
  const char *name = AT(char, proxy->summary, proxy->summary->name);
  const LoadedFile *found = NULL;
  int best = 0;
  for (const LoadedFile *file = process->files; file < process->files + process->file_count;
       file++) {
    int rank = 2 * !strcmp(base_of(file->name), name) +
               !!cuweld_symbol(file, WRAPPER_PREFIX, module_id(proxy, 0));
    if (rank > best && !has_record(file, RECORD_VERSION, NULL)) found = file, best = rank;
  }
  return found;
}

// Looks up the proxy's modules in the loaded library, and gives the proxy the wrapper of each that
// is still as the link saw it. A module keeps its id when it is edited, so its fingerprint is
// compared. The library also counts as changed if it has gained a module, which an unknown entry
// point shows, or if it no longer uses the shared CUDA runtime.
static void attach(Unit *proxy, const LoadedFile *file) {
  uint32_t known = 0, entries = 0;
  bool has_shared_runtime = false;
  for (uint32_t i = 0; i < proxy->record->modules.count; i++) {
    const Wrapper *wrapper = cuweld_symbol(file, WRAPPER_PREFIX, module_id(proxy, i));
    uint64_t now = wrapper ? module_fingerprint(wrapper->fatbin, fatbin_size(wrapper->fatbin),
                                                (uintptr_t)wrapper->modules)
                           : 0;
    if (memcmp(&now, &TABLE(RecordModule, proxy->record, modules)[i].digest, sizeof now) != 0)
      proxy->has_changed = true, wrapper = NULL;
    ((const Wrapper **)proxy->wrappers)[i] = wrapper;
    known += !!cuweld_symbol(file, ENTRY_PREFIX, module_id(proxy, i));
  }
  for (uint32_t i = symbol_count(file); i-- > 0;) {
    const char *name = function_name(file, i, true);
    has_shared_runtime |= !strcmp(function_name(file, i, false), "__cudaRegisterFatBinary");
    entries += !strncmp(name, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) &&
               !strstr(name, "_22_cuda_device_runtime_cu_");
  }
  proxy->has_changed |= entries != known || (entries && !has_shared_runtime);
  proxy->is_attached = true;
}

// Adds a proxy of the unit `home` to the survey. Each user of a foreign library has a proxy for it,
// and the first that was loaded serves them all. That one may get its runtime from a later one,
// since only a user that claims the library's modules is sure to call the same runtime as the
// library.
static void add_proxy(Process *process, Unit *home, Unit *proxy) {
  for (LoadedUnit *each = process->units; each < process->units + process->count; each++) {
    if (!is_same_unit(each->unit, &proxy->record->identity)) continue;
    if (!each->unit->runtime) each->unit->runtime = proxy->runtime;
    return;
  }
  const LoadedFile *file = find_foreign(process, proxy);
  if (file && !proxy->is_attached) attach(proxy, file);
  if (file) add_unit(process, (LoadedUnit){proxy, file, .home = home});
}

// Finds the loaded unit that is the unit's library of this index, or returns NULL. A match of the
// identity counts most, then the file's name, then the name in its summary, so a library that has
// been rebuilt is still found.
static LoadedUnit *find_library(const Process *process, const Unit *unit, uint32_t index) {
  enum { CERTAIN = 7 };
  const RecordLibrary *library = &TABLE(RecordLibrary, unit->record, libraries)[index];
  const char *name = base_of(library_name(unit, index));
  LoadedUnit *found = NULL;
  int best = 0;
  for (LoadedUnit *each = process->units; each < process->units + process->count && best < CERTAIN;
       each++) {
    const Summary *summary = each->unit->summary;
    bool is_same = is_same_unit(each->unit, &library->identity);
    // Another file's proxy does not show that the library has the modules which this one needs.
    if (each->unit == unit || (each->home && !is_same)) continue;
    int rank = 4 * is_same + 2 * !strcmp(base_of(each->file->name), name) +
               (summary && !strcmp(AT(char, summary, summary->name), name));
    if (rank > best) found = each, best = rank;
  }
  return found;
}

bool cuweld_has_old_library(const Process *process, const RecordLibrary *library) {
  for (size_t i = 0; i < process->file_count; i++)
    if (has_record(&process->files[i], 1, &library->identity)) return true;
  return false;
}

uint32_t cuweld_library_index(const Unit *unit, const Unit *library) {
  const RecordLibrary *libraries = TABLE(RecordLibrary, unit->record, libraries);
  uint32_t index = 0;
  while (index < library_count(unit) && !is_same_unit(library, &libraries[index].identity)) index++;
  return index;
}

// Fills in each unit's list of libraries, and then spreads `is_related` from this file's unit along
// those lists, in both directions.
static void relate(Process *process) {
  LoadedUnit *end = process->units + process->count;
  size_t count = 0;
  for (LoadedUnit *user = process->units; user < end; user++) count += library_count(user->unit);
  LoadedUnit **next = process->libraries =
      (LoadedUnit **)cuweld_allocate(count, sizeof(LoadedUnit *));
  for (LoadedUnit *user = process->units; user < end; user++) {
    user->libraries = next;
    for (uint32_t i = 0; i < library_count(user->unit); i++)
      *next++ = find_library(process, user->unit, i);
  }
  for (bool again = true; again;) {
    again = false;
    for (LoadedUnit *user = process->units; user < end; user++) {
      for (uint32_t i = 0; i < library_count(user->unit); i++) {
        LoadedUnit *library = user->libraries[i];
        if (library && library->is_related != user->is_related)
          again = library->is_related = user->is_related = true;
      }
    }
  }
}

Process cuweld_survey(void) {
  Process process = {0};
  dl_iterate_phdr(add_file, &process);
  process.files = cuweld_allocate(process.file_count, sizeof *process.files);
  dl_iterate_phdr(add_file, &process);
  process.file_count = process.count;
  process.count = 0;
  const LoadedFile *own = process.files;
  for (const LoadedFile *file = process.files; file < process.files + process.file_count; file++) {
    if (cuweld_holds(file, &cuweld_unit)) own = file;
    // A file with a later version of the record is passed over. Its code knows our version, so it
    // is the one to check that the two files fit together.
    if (has_record(file, RECORD_VERSION, NULL)) follow_signposts(&process, file);
  }
  if (!cuweld_loaded(&process, &cuweld_unit))
    add_unit(&process, (LoadedUnit){&cuweld_unit, .file = own});
  for (size_t i = 0, count = process.count; i < count; i++) {
    Unit *home = process.units[i].unit;
    for (size_t k = 0; is_extended(home) && home->proxies[k]; k++)
      add_proxy(&process, home, home->proxies[k]);
  }
  process.self = cuweld_loaded(&process, &cuweld_unit);
  relate(&process);
  return process;
}

void cuweld_forget(Process *process) {
  free(process->files);
  free(process->units);
  free((void *)process->libraries);
}

LoadedUnit *cuweld_loaded(const Process *process, const Unit *unit) {
  for (size_t i = 0; i < process->count; i++)
    if (process->units[i].unit == unit) return &process->units[i];
  return NULL;
}

const Wrapper *cuweld_own_wrapper(const LoadedUnit *loaded, uint32_t module) {
  const Unit *unit = loaded->unit;
  const Wrapper *wrapper = unit->wrappers[module];
  const Wrapper *own = wrapper && !cuweld_holds(loaded->file, wrapper->fatbin)
                           ? cuweld_symbol(loaded->file, WRAPPER_PREFIX, module_id(unit, module))
                           : NULL;
  return own ? own : wrapper;
}

const Wrapper *cuweld_find_module(const LoadedUnit *library, const RecordDigest *digest,
                                  uint32_t *next) {
  const RecordHeader *record = library->unit->record;
  for (uint32_t tries = 0; tries < record->modules.count; tries++) {
    uint32_t module = (*next)++ % record->modules.count;
    if (!memcmp(&TABLE(RecordModule, record, modules)[module].digest, digest, sizeof *digest))
      return cuweld_own_wrapper(library, module);
  }
  return NULL;
}

// dlopen with RTLD_NODELETE does the pinning. It would run the constructors of a file that has not
// started, so such a file is only marked, and pins itself when it starts.
void cuweld_pin(const LoadedUnit *loaded) {
  enum { PIN_DONE = 2 };
  Unit *unit = loaded->unit;
  if (unit->is_pinned == PIN_DONE) return;
  unit->is_pinned = unit->has_run && !loaded->home ? PIN_DONE : true;
  if (unit->is_pinned == PIN_DONE && dlopen && loaded->file->name != program_invocation_name)
    dlopen(loaded->file->name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

// Once a file has looked up a symbol of another with dlsym, glibc keeps the other loaded for as
// long as the first, and unloads the two together when nothing else needs either. If no lookup
// leads into the other file, that file is pinned.
void cuweld_depend_on(const LoadedUnit *other) {
  if (other->file->name == program_invocation_name) return;
  for (uint32_t i = dlsym ? symbol_count(other->file) : 0; i-- > 0;) {
    const char *name = function_name(other->file, i, true);
    if (*name && cuweld_holds(other->file, dlsym(RTLD_DEFAULT, name))) return;
  }
  cuweld_pin(other);
}
