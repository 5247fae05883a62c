// Makes the *inventory* of one file: a list of all its containers of device code. Only headers are
// read. The one exception is a bare fatbin, where a cubin may be unpacked to see if it was built
// with -dc.
#include "inspect/private.h"

#include "package/package.h"

typedef struct InventoryReader {
  Context *ctx;
  Inventory *inventory;
  bool embedded;             // The files' ordinary data is to be searched too
  const char *name, *member; // Those of the file or archive member that is being read
  const ElfFile *host;
  Map linked_ids; // The ids of the modules that some device link in the file was given
} InventoryReader;

static const char *source_of(Arena *arena, const Module *module) {
  if (module->id) return module_id_source(arena, module->id);
  vec_each(entry, &module->fatbin.entries) {
    if (*entry->source) return entry->source;
  }
  return NULL;
}

// Notes that the file may hold device code which was not read, and why.
static void add_unseen(InventoryReader *reading, const char *reason) {
  Arena *arena = reading->ctx->arena;
  vec_push(arena, &reading->inventory->unseen, str_format(arena, "%s %s", reading->name, reason));
}

// Adds a container. Its Tile IR, which the reader of fatbins counts as unknown, joins its entries.
static void add_container(InventoryReader *reading, ContainerRole role, const char *id,
                          Fatbin fatbin) {
  Context *ctx = reading->ctx;
  vec_each(entry, &fatbin.others) {
    if (entry->kind != CODE_TILE) continue;
    vec_push(ctx->arena, &fatbin.entries, *entry);
    fatbin.unknown--;
  }
  CodeContainer container = {
      role, {reading->name, id, .fatbin = fatbin}, reading->member, .host = reading->host};
  if (role != ROLE_LINKED) container.source = source_of(ctx->arena, &container.module);
  shrink_mark_read(ctx, &fatbin, &container.removed);
  vec_push(ctx->arena, &reading->inventory->containers, container);
  if (fatbin.unknown)
    report(ctx, SEVERITY_NOTE, "unknown-code-kind",
           "%s holds a kind of device code that cuweld does not know, which is left out",
           reading->name);
}

// Adds the device code that lies anywhere in `bytes`. The mark of `cuweld shrink` looks like a
// fatbin too, and is passed over.
static void add_embedded(InventoryReader *reading, Span bytes, uint64_t offset) {
  Fatbins fatbins = {0};
  embedded_find(reading->ctx, reading->name, bytes, offset, &fatbins);
  vec_each(fatbin, &fatbins) {
    const Fatbin *mark = fatbin_at ? fatbin[-1].mark : NULL;
    if (!mark || mark->bytes.data != fatbin->bytes.data)
      add_container(reading, ROLE_EMBEDDED, NULL, *fatbin);
  }
}

// Searches a file for another system, such as a DLL, or a file of no known kind. A fatbin header
// after the last whole fatbin shows that the file is cut off.
static void read_foreign(InventoryReader *reading, Span bytes) {
  Span rest = bytes;
  add_embedded(reading, bytes, 0);
  vec_each(container, &reading->inventory->containers) {
    Span found = container->module.fatbin.bytes;
    uintptr_t offset = (uintptr_t)found.data - (uintptr_t)rest.data;
    if (offset < rest.size)
      rest = span_of(found.data + found.size, rest.size - offset - found.size);
  }
  if (has_fatbin_header(reading->ctx, rest)) add_unseen(reading, "has a fatbin that is not whole");
}

static void read_tile_ir(InventoryReader *reading, Span bytes) {
  Fatbin fatbin = {.name = reading->name};
  vec_push(
      reading->ctx->arena, &fatbin.entries,
      (FatbinEntry){CODE_TILE, .source = "", .options = "", .payload = bytes, .size = bytes.size});
  add_container(reading, ROLE_WHOLE, NULL, fatbin);
}

// Searches some of the file's data for device code if that was asked for. Otherwise it only looks
// for signs of such code, so that the report does not call the file free of it.
static void search_or_note(InventoryReader *reading, Span bytes, uint64_t offset) {
  if (reading->embedded)
    add_embedded(reading, bytes, offset);
  else if (!reading->inventory->containers.count && !reading->inventory->skips_data)
    reading->inventory->skips_data = may_hold_device_code(reading->ctx, bytes);
}

// Searches what follows an ELF file's last section and table. Installers and frozen Python programs
// carry their files there.
static void search_appendix(InventoryReader *reading, const ElfFile *elf) {
  uint64_t end = elf->header.e_shoff + elf->sections.count * sizeof(Elf64_Shdr);
  const char *format = NULL;
  vec_each(section, &elf->sections) {
    if (section->data.size && section->header.sh_offset + section->data.size > end)
      end = section->header.sh_offset + section->data.size;
  }
  if (!elf->sections.count || end >= elf->bytes.size) return;
  Span rest = span_of(elf->bytes.data + end, elf->bytes.size - end);
  if (packed_kind(rest, &format))
    add_unseen(reading,
               str_format(reading->ctx->arena, "has %s appended, which was not opened", format));
  else
    search_or_note(reading, rest, end);
}

static void search_data(InventoryReader *reading, const ElfFile *elf) {
  if (!elf->sections.count) add_embedded(reading, elf->bytes, 0);
  search_appendix(reading, elf);
  vec_each(section, &elf->sections) {
    if ((section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC ||
        str_listed(section->name, ".nv_fatbin __nv_relfatbin"))
      continue;
    search_or_note(reading, section->data, section->header.sh_offset);
  }
}

// Returns a module's fatbin. In an object that was shrunk with --final, the reader that links use
// sees no code in the module, but the driver still does, so the fatbin is read from its section.
static Fatbin fatbin_left_in(InventoryReader *reading, const ElfFile *elf,
                             const DeviceContents *contents, const Module *module) {
  const ElfSection *section = elf_section(elf, "__nv_relfatbin");
  Fatbins fatbins = {0};
  if (!module->fatbin.bytes.size && section && contents->modules.count == 1)
    fatbins_read(reading->ctx, elf->name, section->data, section->header.sh_offset, &fatbins);
  return fatbins.count == 1 ? fatbins.items[0] : module->fatbin;
}

static void add_contents(InventoryReader *reading, const ElfFile *elf,
                         const DeviceContents *contents) {
  Arena *arena = reading->ctx->arena;
  bool object = elf->header.e_type == ET_REL;
  Strings ids = host_module_ids(arena, elf);
  vec_each(id, &contents->linked_ids) map_add(arena, &reading->linked_ids, *id);
  vec_each(image, &contents->images) {
    bool linked = object ? contents->linked_ids.count > 0 : host_marks_linked(elf, image);
    add_container(reading, linked ? ROLE_LINKED : ROLE_WHOLE, NULL, *image);
  }
  for (size_t i = 0; i < contents->modules.count; i++) {
    const Module *module = contents->modules.items[i];
    bool in_order = !object && ids.count == contents->modules.count;
    add_container(reading, ROLE_MODULE, in_order ? ids.items[i] : module->id,
                  fatbin_left_in(reading, elf, contents, module));
    vec_last(&reading->inventory->containers)->module.is_offloaded = module->is_offloaded;
  }
}

static void note_offload(InventoryReader *reading, const DeviceContents *contents) {
  if (!contents->offload_fault) return;
  add_unseen(reading, "holds code from clang that cuweld cannot read");
  report(reading->ctx, SEVERITY_NOTE, "offload-unlinkable",
         "the CUDA code that clang put in %s is left out: %s", reading->name,
         contents->offload_fault);
}

// Notes that an object built with the host compiler's -flto may hide device code. Its sections are
// hidden but its symbols' names are not, so the calls that register CUDA code give it away.
static void note_host_lto(InventoryReader *reading, Span bytes) {
  if (!span_contains(bytes, "__cudaRegister")) return;
  add_unseen(reading, "was built with the host compiler's -flto: inspect the linked file");
  report(reading->ctx, SEVERITY_NOTE, "hidden-by-host-lto",
         "%s was built with the host compiler's -flto, which hides any device code in it",
         reading->name);
}

static void read_host(InventoryReader *reading, Span bytes) {
  Context *ctx = reading->ctx;
  ElfFile *elf = arena_new(ctx->arena, ElfFile);
  ElfSymbols symbols = {0};
  DeviceContents contents;
  if (!elf_read(ctx, reading->name, bytes, elf)) return;
  if (elf->header.e_type == ET_REL && elf_section(elf, ".nvFatBinSegment") &&
      !elf_symbols(ctx, elf, SHT_SYMTAB, &symbols))
    return;
  reading->host = elf;
  size_t before = reading->inventory->containers.count;
  device_contents_read(ctx, elf, &symbols, &contents); // What comes before a fault is kept
  add_contents(reading, elf, &contents);
  note_offload(reading, &contents);
  host_patterns(ctx->arena, elf, &reading->inventory->host_patterns);
  search_data(reading, elf);
  if (elf_has_gcc_lto(elf) && reading->inventory->containers.count == before)
    note_host_lto(reading, bytes);
}

// Reads an object that clang's -flto has left as LLVM bitcode. Only the device code of clang's new
// offload driver can be seen in one.
static void read_bitcode(InventoryReader *reading, Span bytes) {
  DeviceContents contents = {0};
  device_contents_read_offload(reading->ctx, reading->name, bytes, &contents);
  vec_each(module, &contents.modules) {
    add_container(reading, ROLE_MODULE, (*module)->id, (*module)->fatbin);
    vec_last(&reading->inventory->containers)->module.is_offloaded = true;
  }
  note_offload(reading, &contents);
  if (!contents.modules.count) note_host_lto(reading, bytes);
}

// Returns whether a fatbin that is in no host object was built with -dc. LTO-IR always is, PTX
// shows it in its options, and a cubin in its ELF type.
static bool is_relocatable(Context *ctx, const Fatbin *fatbin) {
  vec_each(entry, &fatbin->entries) {
    if (entry->kind == CODE_LTO) return true;
    if (entry->kind == CODE_PTX)
      return span_contains(span_of_text(entry->options), "--compile-only");
  }
  Span code;
  Elf64_Ehdr header;
  return fatbin->entries.count &&
         fatbin_unpack(ctx, ctx->arena, fatbin->name, &fatbin->entries.items[0], &code) &&
         elf_header(code, &header) && header.e_type == ET_REL;
}

static void read_device_file(InventoryReader *reading, FileKind kind, Span bytes) {
  Modules modules = {0};
  modules_of_device_file(reading->ctx, reading->name, bytes, &modules);
  vec_each(module, &modules) {
    Fatbin fatbin = (*module)->fatbin;
    if (kind != FILE_FATBIN) embedded_unwrap(&fatbin, bytes);
    ContainerRole role = is_relocatable(reading->ctx, &fatbin) ? ROLE_MODULE : ROLE_WHOLE;
    add_container(reading, kind == FILE_PTX ? ROLE_PTX : role, NULL, fatbin);
  }
}

static void report_unknown(InventoryReader *reading, Span bytes) {
  if (!bytes.size) {
    report(reading->ctx, SEVERITY_ERROR, "unsupported-input",
           "%s is empty, or is not a regular file", reading->name);
    return;
  }
  report(reading->ctx, SEVERITY_ERROR, "unsupported-input",
         "%s is of an unknown kind: at offset 0 it is no 64-bit ELF file, archive, fatbin, PTX or "
         "LTO-IR",
         reading->name);
}

// Reads a file, or one member of an archive, by whatever kind it is.
static void read_by_kind(InventoryReader *reading, Span bytes) {
  FileKind kind = file_kind(bytes);
  const char *format = NULL;
  reading->host = NULL;
  if (file_kind_is_device_code(kind))
    read_device_file(reading, kind, bytes);
  else if (kind == FILE_OBJECT || kind == FILE_SHARED || kind == FILE_PROGRAM ||
           (kind == FILE_FOREIGN_ELF && bytes.size < sizeof(Elf64_Ehdr)))
    read_host(reading, bytes);
  else if (kind == FILE_BITCODE)
    read_bitcode(reading, bytes);
  else if (span_starts(bytes, TILE_IR_MAGIC))
    read_tile_ir(reading, bytes);
  else if (packed_kind(bytes, &format))
    add_unseen(reading,
               str_format(reading->ctx->arena, "is packed as %s, and was not opened", format));
  else if (kind == FILE_FOREIGN_ELF || span_starts(bytes, "MZ") ||
           may_hold_device_code(reading->ctx, bytes))
    read_foreign(reading, bytes);
  else if (!reading->member)
    report_unknown(reading, bytes);
  file_release(bytes);
}

static void read_archive(InventoryReader *reading, Span bytes) {
  Context *ctx = reading->ctx;
  Archive archive;
  ArchiveMember member;
  // A fault in the index does not stop the members from being read.
  if (!archive_read(ctx, reading->name, bytes, &archive) && !archive.symbols.count) return;
  for (uint64_t at = archive.first; at < bytes.size && !context_interrupted(ctx);
       at = member.next) {
    if (!archive_member(ctx, &archive, at, &member)) return;
    if (str_equal(member.name, "//")) archive.long_names = member.bytes;
    if (str_among(member.name, (const char *[]){"/", "//", "/SYM64/"}, 3) ||
        !archive_member_load(ctx, &archive, &member))
      continue;
    if (archive.thin) reading->inventory->size += member.bytes.size;
    reading->member = member.name;
    reading->name = archive_member_title(ctx->arena, &archive, &member);
    read_by_kind(reading, member.bytes);
  }
}

static bool is_pie(const ElfFile *elf) {
  const ElfSection *dynamic = elf ? elf_section_of_type(elf, SHT_DYNAMIC) : NULL;
  for (Reader tags = reader_at(dynamic ? dynamic->data : (Span){0}, 0); !tags.failed;) {
    uint64_t tag = read_u64(&tags), value = read_u64(&tags);
    if (tag == DT_FLAGS_1) return value & DF_1_PIE;
  }
  return false;
}

static const char *kind_name(Span bytes, const ElfFile *host) {
  FileKind kind = file_kind(bytes);
  static const char *const names[] = {[FILE_OBJECT] = "object",   [FILE_SHARED] = "shared library",
                                      [FILE_PROGRAM] = "program", [FILE_ARCHIVE] = "archive",
                                      [FILE_BITCODE] = "object",  [FILE_FATBIN] = "fatbin",
                                      [FILE_CUBIN] = "cubin",     [FILE_PTX] = "PTX",
                                      [FILE_LTOIR] = "LTO-IR"};
  if (span_starts(bytes, TILE_IR_MAGIC)) return code_kind_name(CODE_TILE);
  if (kind == FILE_OTHER || kind == FILE_FOREIGN_ELF) return "foreign binary";
  return names[kind == FILE_SHARED && is_pie(host) ? FILE_PROGRAM : kind];
}

Inventory inventory_read(Context *ctx, const char *path, bool embedded) {
  Span bytes;
  return file_map(ctx, path, &bytes) ? inventory_of(ctx, path, bytes, embedded)
                                     : (Inventory){.path = path};
}

Inventory inventory_of(Context *ctx, const char *name, Span bytes, bool embedded) {
  Inventory inventory = {.path = name, .size = bytes.size};
  // The file is read in a context of its own. A fault that was already reported for another copy of
  // the file is thus still counted for this one.
  InventoryReader reading = {context_aside(ctx), &inventory, embedded, .name = name};
  FileKind kind = file_kind(bytes);
  (kind == FILE_ARCHIVE ? read_archive : read_by_kind)(&reading, bytes);
  report_all(ctx, &reading.ctx->diagnostics);
  reading.name = name;
  if (error_count(reading.ctx)) add_unseen(&reading, "could not be read whole");
  if (inventory.containers.count || !error_count(reading.ctx))
    inventory.kind = kind_name(bytes, reading.host);
  inventory.loadable = kind == FILE_SHARED || kind == FILE_PROGRAM;
  bool has_link = inventory_count(&inventory, ROLE_LINKED) > 0;
  vec_each(container, &inventory.containers) {
    const char *id = container->module.id;
    container->covered = container->role == ROLE_MODULE &&
                         (inventory.loadable ? has_link : id && map_has(&reading.linked_ids, id));
  }
  return inventory;
}

size_t inventory_count(const Inventory *inventory, ContainerRole role) {
  size_t count = 0;
  vec_each(container, &inventory->containers) count += container->role == role;
  return count;
}

bool inventory_is_linked(const Inventory *inventory) {
  vec_each(container, &inventory->containers) {
    if (container->role == ROLE_MODULE && !container->covered) return false;
  }
  return inventory_count(inventory, ROLE_LINKED) > 0;
}

static uint64_t rank_of(const FatbinEntry *entry) {
  uint64_t kind = entry->kind == CODE_CUBIN ? 0 : entry->kind;
  return kind << 48 | (uint64_t)entry->arch.number << 8 | (uint8_t)entry->arch.suffix;
}

static int compare_totals(const void *left, const void *right) {
  uint64_t a = rank_of(((const CodeTotal *)left)->first),
           b = rank_of(((const CodeTotal *)right)->first);
  return (a > b) - (a < b);
}

static CodeTotal *total_for(Arena *arena, CodeTotals *totals, const FatbinEntry *entry) {
  vec_each(total, totals) {
    if (rank_of(total->first) == rank_of(entry)) return total;
  }
  vec_push(arena, totals, (CodeTotal){.first = entry});
  return vec_last(totals);
}

CodeTotals code_totals(Arena *arena, const CodeContainer *containers, size_t count) {
  CodeTotals totals = {0};
  for (size_t i = 0; i < count; i++) {
    vec_each(entry, &containers[i].module.fatbin.entries) {
      CodeTotal *total = total_for(arena, &totals, entry);
      total->count++;
      total->stored += entry->payload.size;
      total->unpacked += entry->size;
    }
  }
  vec_sort(&totals, compare_totals);
  return totals;
}

Strings removed_targets(Arena *arena, const CodeContainer *containers, size_t count) {
  CodeTotals totals = {0};
  Strings names = {0};
  for (size_t i = 0; i < count; i++)
    vec_each(entry, &containers[i].removed.entries) total_for(arena, &totals, entry);
  vec_sort(&totals, compare_totals);
  vec_each(total, &totals) vec_push(arena, &names, fatbin_entry_name(arena, total->first));
  return names;
}

const char *role_name(ContainerRole role) {
  static const char *const names[] = {"module", "linked", "whole", "embedded", "ptx"};
  return names[role];
}

const char *container_title(Arena *arena, const CodeContainer *container) {
  return container->source ? str_format(arena, "%s (%s)", container->module.name, container->source)
                           : container->module.name;
}

const FatbinEntry *container_sample(const CodeContainer *container) {
  CodeKind kind = module_has(&container->module, CODE_CUBIN) ? CODE_CUBIN : CODE_PTX;
  const FatbinEntry *newest = NULL;
  vec_each(entry, &container->module.fatbin.entries) {
    if (entry->kind == kind && (!newest || rank_of(entry) > rank_of(newest))) newest = entry;
  }
  return newest;
}

bool container_is_opaque(const CodeContainer *container) {
  const Fatbin *fatbin = &container->module.fatbin;
  return !container_sample(container) && (fatbin->entries.count || fatbin->unknown);
}
