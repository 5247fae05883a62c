// Replaces the inputs that must not be linked as they are. The user's files are never changed: such
// an input comes off the line, or a changed copy takes its place.
#include "link/private.h"

#include "runtime/runtime.h"

#include <string.h>

// Spoils each occurrence of `text` in a section of `copy`, by changing its first byte.
static void overwrite_all(uint8_t *copy, const ElfFile *elf, const ElfSection *section,
                          const char *text, size_t size) {
  const uint8_t *at = section->data.data, *end = at + section->data.size;
  while (at < end && (at = memmem(at, (size_t)(end - at), text, size)))
    copy[at++ - elf->bytes.data] = 'x';
}

// Disables a device link that `ld -r` has merged with other code, and that therefore cannot come
// off the line. In `copy`, its entry points become weak references to those of the registration
// object. Its record and its signpost are spoilt, so that nothing finds them.
static void disable_device_link(const Selection *selection, uint8_t *copy, const ElfFile *elf,
                                const ElfSymbols *symbols) {
  const ElfSection *table = elf_section_of_type(elf, SHT_SYMTAB);
  for (size_t i = 0; i < symbols->count; i++) {
    const ElfSymbol *symbol = &symbols->items[i];
    bool entry = symbol->section && str_starts(symbol->name, REGISTER_PREFIX);
    // A reference to a wrapper stays as it is if an object defines that, since it may be what takes
    // an archive member.
    const char *id = symbol->section ? NULL : str_after(symbol->name, WRAPPER_PREFIX);
    const HostObject *holder = id ? module_object(selection, id) : NULL;
    bool is_void =
        id ? !holder || holder->kind == FILE_SHARED : str_equal(symbol->name, PLACEHOLDER_SYMBOL);
    if (symbol->binding == STB_LOCAL || !(entry || is_void)) continue;
    uint8_t *place = copy + table->header.sh_offset + i * sizeof(Elf64_Sym);
    Elf64_Sym raw;
    memcpy(&raw, place, sizeof raw);
    raw = (Elf64_Sym){.st_name = raw.st_name,
                      .st_info = ELF64_ST_INFO(STB_WEAK, STT_NOTYPE),
                      .st_other = STV_DEFAULT};
    memcpy(place, &raw, sizeof raw);
  }
  const ElfSection *note = elf_section(elf, RECORD_SECTION);
  if (note) overwrite_all(copy, elf, note, RECORD_OWNER, sizeof RECORD_OWNER);
  const ElfSection *code = note ? elf_section(elf, ".text") : NULL;
  if (code) overwrite_all(copy, elf, code, SIGNPOST_MAGIC, sizeof SIGNPOST_MAGIC);
  const ElfSection *offloaded = elf_section(elf, OFFLOAD_TABLE_SECTION);
  if (offloaded && offloaded->data.size)
    memset(copy + offloaded->header.sh_offset, 0, offloaded->data.size);
}

// Renames the sections of GCC's LTO in `copy`. That LTO merges the assembler text of nvcc's
// objects, which then defines a label twice. An object from -ffat-lto-objects also has ordinary
// code, which is linked once the linker no longer recognises those sections.
static void hide_host_lto(uint8_t *copy, const ElfFile *elf) {
  const ElfSection *names = elf_section_at(elf, elf->header.e_shstrndx);
  for (size_t i = 0; names && i < elf->sections.count; i++) {
    const ElfSection *section = &elf->sections.items[i];
    if (str_listed(section->name, ".gnu.lto_* .gnu.debuglto_*"))
      copy[names->header.sh_offset + section->header.sh_name + 1] = 'x';
  }
}

// Returns an object to take the place of an old link, with the same symbols and marks, and no code.
// An old link's references take archive members, and the order in which they do so is that of the
// constructors. The object's entry points are weak, and so give way to those of the registration
// object.
static Span hollow_link(const Selection *selection, const OldLink *old, const ElfFile *elf) {
  Arena *arena = selection->ctx->arena;
  OutObject object = object_start(arena, inputs_processor(&selection->inputs));
  const ElfSection *marks = elf_section(elf, MARKS_SECTION);
  OutSection *nothing =
      object_add_section(&object, ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 1);
  object.marks = marks ? marks->data : (Span){0};
  vec_each(symbol, &old->object->symbols) {
    const char *id = str_after(symbol->name, symbol->defined ? REGISTER_PREFIX : WRAPPER_PREFIX);
    const HostObject *holder = id ? module_object(selection, id) : NULL;
    if (id ? !holder || holder->kind == FILE_SHARED
           : symbol->defined || str_equal(symbol->name, PLACEHOLDER_SYMBOL))
      continue;
    OutSymbol *copy = object_symbol(&object, symbol->name);
    if (symbol->defined || symbol->weak) copy->binding = STB_WEAK;
    if (symbol->defined) copy->section = nothing, copy->type = STT_FUNC;
  }
  return object_bytes(&object);
}

// An object that must not be linked as it is, and what takes its place.
typedef struct ChangedObject {
  const HostObject *object;
  Span bytes;      // Empty if nothing takes its place
  Strings symbols; // The symbols that the new object defines and the old one did not
} ChangedObject;

typedef VEC(ChangedObject) ChangedObjects;

static bool has_stub_changes(const Selection *selection, const HostObject *object) {
  vec_each(stub, &selection->edits.stubs) {
    if (stub->holder->number == object->number) return true;
  }
  return false;
}

// Makes the selection's changes to the stubs of one object. `copy` is the writable memory of
// `change->bytes`.
static bool change_stubs(const Selection *selection, uint8_t *copy, ElfFile elf,
                         ChangedObject *change) {
  Context *ctx = selection->ctx;
  vec_each(stub, &selection->edits.stubs) {
    if (stub->holder->number == change->object->number && !stub_is_exported(stub))
      symbol_undefine(copy, &elf, stub->index);
  }
  NewSymbols added = {0};
  vec_each(stub, &selection->edits.stubs) {
    if (stub->holder->number != change->object->number || !stub_is_exported(stub)) continue;
    vec_push(ctx->arena, &added, (NewSymbol){stub->name, stub->index});
    vec_push(ctx->arena, &change->symbols, stub->name);
  }
  if (!added.count) return true;
  if (!elf_read(ctx, change->object->name, change->bytes, &elf)) return false;
  change->bytes = symbols_add_global(ctx->arena, &elf, &added);
  return true;
}

static bool change_object(const Selection *selection, const HostObject *object, const OldLink *old,
                          ChangedObject *change) {
  Context *ctx = selection->ctx;
  ElfFile elf;
  ElfSymbols symbols;
  *change = (ChangedObject){.object = object};
  if (file_kind_is_device_code(object->kind)) return true;
  if (!elf_read(ctx, object->name, object->bytes, &elf) ||
      !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
    return false;
  if (old && object_is_only_device_link(object)) {
    change->bytes = hollow_link(selection, old, &elf);
    return true;
  }
  uint8_t *copy = arena_copy(ctx->arena, object->bytes.data, object->bytes.size);
  if (old) disable_device_link(selection, copy, &elf, &symbols);
  if (object->has_lto) hide_host_lto(copy, &elf);
  change->bytes = span_of(copy, object->bytes.size);
  return change_stubs(selection, copy, elf, change);
}

// Writes the file that replaces `file` on the line, and adds its path to `words`. It adds nothing
// if the file only comes off the line.
static bool replace_file(const Selection *selection, InputFile *file, const ChangedObjects *changes,
                         Strings *words) {
  Context *ctx = selection->ctx;
  VEC(NewContents) members = {0};
  Spans pieces = {0};
  vec_each(change, changes) {
    if (change->object->input->file != file) continue;
    if (change->object->is_member)
      vec_push(ctx->arena, &members,
               (NewContents){change->object->offset, change->bytes, change->symbols});
    else if (change->bytes.size)
      vec_push(ctx->arena, &pieces, change->bytes);
  }
  if (members.count && !archive_rewrite(ctx, &catalog_archive(selection->catalog, file)->archive,
                                        members.items, members.count, &pieces))
    return false;
  if (!pieces.count) return true;
  const char *path = link_temporary(ctx, path_base(file->path), pieces.items, pieces.count);
  if (path) vec_push(ctx->arena, words, path);
  return path != NULL;
}

static bool find_changes(const Selection *selection, const OldLinks *links,
                         const Verdicts *verdicts, bool hides_lto, ChangedObjects *changes) {
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    const OldLink *going = NULL;
    ChangedObject change;
    for (size_t i = 0; object->device.linked_ids.count && i < links->count; i++)
      if (links->items[i].object == object && verdicts->items[i].fate != FATE_KEPT)
        going = &links->items[i];
    if (!going && !has_stub_changes(selection, object) && !file_kind_is_device_code(object->kind) &&
        !(hides_lto && object->has_lto && object->kind == FILE_OBJECT &&
          object->device.modules.count))
      continue;
    if (!change_object(selection, object, going, &change)) return false;
    vec_push(selection->ctx->arena, changes, change);
  }
  return true;
}

const LineEdits *replace_inputs(const Selection *selection, const OldLinks *links,
                                const Verdicts *verdicts, bool hides_lto) {
  Arena *arena = selection->ctx->arena;
  LineEdits *edits = arena_new(arena, LineEdits);
  ChangedObjects all = {0};
  Map done = {0};
  if (!find_changes(selection, links, verdicts, hides_lto, &all)) return NULL;
  vec_each(first, &all) {
    const Input *input = first->object->input;
    Strings words = {0};
    if (!map_add(arena, &done, input->file->path)) continue;
    if (!replace_file(selection, input->file, &all, &words)) return NULL;
    // The line may name the file more than once, and an object's copy must stand there only once.
    vec_each(each, &selection->inputs.list) {
      bool repeats = (*each)->place != input->place && !first->object->is_member;
      if ((*each)->file == input->file)
        vec_push(arena, &edits->replacements,
                 (Replacement){(*each)->place, repeats ? (Strings){0} : words});
    }
  }
  return edits;
}
