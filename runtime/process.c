#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *cuweld_allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory) STOP("out of memory\n");
  return memory;
}

static void *at(const LoadedFile *file, uintptr_t offset) {
  return (void *)(file->base + offset); // NOLINT(performance-no-int-to-ptr)
}

static const ElfW(Phdr) * segment_of(const LoadedFile *file, const void *address) {
  for (const ElfW(Phdr) *part = file->parts; part < file->parts + file->part_count; part++)
    if (part->p_type == PT_LOAD &&
        (uintptr_t)address - (file->base + part->p_vaddr) < part->p_memsz)
      return part;
  return NULL;
}

bool cuweld_holds(const LoadedFile *file, const void *address) { return segment_of(file, address); }

static uintptr_t dynamic_value(const LoadedFile *file, ElfW(Sxword) tag) {
  for (const ElfW(Phdr) *part = file->parts; part < file->parts + file->part_count; part++)
    for (const ElfW(Dyn) *entry = at(file, part->p_vaddr);
         part->p_type == PT_DYNAMIC && entry->d_tag; entry++)
      if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

// The dynamic linker has added the base to some entries, in most files.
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

static void add_unit(Process *process, const LoadedFile *file, Unit *unit) {
  Loaded *units = cuweld_allocate(process->count + 1, sizeof *units);
  if (process->count) memcpy(units, process->units, process->count * sizeof *units);
  free(process->units);
  process->units = units;
  units[process->count++] = (Loaded){unit, file, unit == &cuweld_unit};
}

static void follow_signposts(Process *process, const LoadedFile *file) {
  const char *const *constructors = at(file, dynamic_value(file, DT_INIT_ARRAY));
  for (size_t i = 0; i < dynamic_value(file, DT_INIT_ARRAYSZ) / sizeof(void *); i++) {
    const Signpost *post = AT(Signpost, constructors[i], SIGNPOST_OFFSET);
    const ElfW(Phdr) *part = segment_of(file, constructors[i]);
    if (part && segment_of(file, (const char *)(post + 1) - 1) == part &&
        !memcmp(post, SIGNPOST_MAGIC, sizeof SIGNPOST_MAGIC))
      add_unit(process, file, (Unit *)AT(Unit, &post->unit, post->unit));
  }
}

// Whether the file has a record of this version, and with this identity unless that is NULL.
static bool has_record(const LoadedFile *file, uint32_t version, const RecordDigest *identity) {
  for (const ElfW(Phdr) *part = file->parts; part < file->parts + file->part_count; part++) {
    for (size_t next = 0; part->p_type == PT_NOTE && next + sizeof(ElfW(Nhdr)) <= part->p_memsz;) {
      const ElfW(Nhdr) *note = at(file, part->p_vaddr + next);
      const RecordHeader *header = AT(RecordHeader, note + 1, 8);
      next += sizeof *note + ((note->n_namesz + 3UL) & ~3UL) + ((note->n_descsz + 3UL) & ~3UL);
      if (next <= part->p_memsz && note->n_type == RECORD_NOTE_TYPE &&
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

Loaded *cuweld_library(const Process *process, const Unit *unit, uint32_t index) {
  const RecordLibrary *library = &TABLE(RecordLibrary, unit->record, libraries)[index];
  const char *name = base_of(AT(char, unit->record, library->name));
  Loaded *found = NULL;
  int best = 0;
  for (Loaded *each = process->units; each < process->units + process->count; each++) {
    const Summary *summary = each->unit->summary;
    int rank =
        4 * !memcmp(&each->unit->record->identity, &library->identity, sizeof library->identity) +
        2 * !strcmp(base_of(each->file->name), name) +
        (summary && !strcmp(AT(char, summary, summary->name), name));
    if (rank > best && each->unit != unit) found = each, best = rank;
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
  while (index < unit->record->libraries.count &&
         memcmp(&library->record->identity, &libraries[index].identity, sizeof(RecordDigest)) != 0)
    index++;
  return index;
}

static void relate(Process *process) {
  for (bool again = true; again;) {
    again = false;
    for (Loaded *user = process->units; user < process->units + process->count; user++) {
      for (uint32_t i = 0; i < user->unit->record->libraries.count; i++) {
        Loaded *library = cuweld_library(process, user->unit, i);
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
    // A file with a later version of the record is passed over. It knows ours, and checks the pair.
    if (has_record(file, RECORD_VERSION, NULL)) follow_signposts(&process, file);
  }
  if (!cuweld_loaded(&process, &cuweld_unit)) add_unit(&process, own, &cuweld_unit);
  process.self = (Loaded *)cuweld_loaded(&process, &cuweld_unit);
  relate(&process);
  return process;
}

const Loaded *cuweld_loaded(const Process *process, const Unit *unit) {
  for (size_t i = 0; i < process->count; i++)
    if (process->units[i].unit == unit) return &process->units[i];
  return NULL;
}

const Wrapper *cuweld_own_wrapper(const Loaded *loaded, uint32_t module) {
  const Unit *unit = loaded->unit;
  const Wrapper *wrapper = unit->wrappers[module];
  uint32_t id = TABLE(RecordModule, unit->record, modules)[module].id;
  const Wrapper *own = wrapper && id && !cuweld_holds(loaded->file, wrapper->fatbin)
                           ? cuweld_symbol(loaded->file, "__fatbinwrap", AT(char, unit->record, id))
                           : NULL;
  return own ? own : wrapper;
}

void cuweld_pin(const Loaded *loaded) {
  if (dlopen && loaded->file->name != program_invocation_name)
    dlopen(loaded->file->name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
