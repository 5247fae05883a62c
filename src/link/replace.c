#include "link/replace.h"

#include "base/path.h"
#include "link/placeholder.h"
#include "runtime/offload.h"

#include <string.h>

static void overwrite_all(uint8_t *copy, const ElfFile *elf, const ElfSection *section,
                          const char *text, size_t size) {
  const uint8_t *at = section->data.data, *end = at + section->data.size;
  while (at < end && (at = memmem(at, (size_t)(end - at), text, size)))
    copy[at++ - elf->bytes.data] = 'x';
}

// A device link that `ld -r` merged with other code cannot come off the line. Its entry points
// become references to ours, and its record stops being one.
static void disable_device_link(uint8_t *copy, const ElfFile *elf, const ElfSymbols *symbols) {
  const ElfSection *table = elf_section_of_type(elf, SHT_SYMTAB);
  for (size_t i = 0; i < symbols->count; i++) {
    const ElfSymbol *symbol = &symbols->items[i];
    bool entry = symbol->section && str_starts(symbol->name, REGISTER_PREFIX);
    if (symbol->binding == STB_LOCAL ||
        !(entry ||
          (!symbol->section && str_listed(symbol->name, WRAPPER_PREFIX "* " PLACEHOLDER_SYMBOL))))
      continue;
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

// GCC's LTO merges the assembler text of nvcc's objects, which then defines a label twice. An
// object from -ffat-lto-objects also has ordinary code, which is linked once the other is out of
// sight.
static void hide_host_lto(uint8_t *copy, const ElfFile *elf) {
  const ElfSection *names = elf_section_at(elf, elf->header.e_shstrndx);
  for (size_t i = 0; names && i < elf->sections.count; i++) {
    const ElfSection *section = &elf->sections.items[i];
    if (str_listed(section->name, ".gnu.lto_* .gnu.debuglto_*"))
      copy[names->header.sh_offset + section->header.sh_name + 1] = 'x';
  }
}

static bool is_replaced_link(const HostLink *host, const HostObject *object) {
  return select_replaces(&host->selection, object);
}

static bool needs_change(const HostLink *host, const HostObject *object) {
  return is_replaced_link(host, object) ||
         (object->has_lto && object->kind == FILE_OBJECT && object->device.modules.count) ||
         file_kind_is_device_code(object->kind);
}

// Adds what stands for the object on the line, if anything does.
static bool add_stand_in(HostLink *host, const HostObject *object, Strings *words) {
  Context *ctx = host->ctx;
  if (file_kind_is_device_code(object->kind) ||
      (is_replaced_link(host, object) && object_is_only_device_link(object)))
    return true;
  Span bytes = object->bytes;
  ElfFile elf;
  ElfSymbols symbols;
  if (needs_change(host, object)) {
    if (!elf_read(ctx, object->name, bytes, &elf) || !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
      return false;
    uint8_t *copy = arena_copy(ctx->arena, bytes.data, bytes.size);
    if (is_replaced_link(host, object)) disable_device_link(copy, &elf, &symbols);
    if (object->has_lto) hide_host_lto(copy, &elf);
    bytes.data = copy;
  }
  const char *path =
      host_temporary(host, str_format(ctx->arena, "%.200s.o", path_base(object->name)), bytes);
  if (path) vec_push(ctx->arena, words, path);
  return path != NULL;
}

// A whole archive is replaced by its members. In another, a changed member goes ahead of the
// archive, which then has no cause to give its own.
static bool replace_input(HostLink *host, Input *input) {
  bool keeps_archive = input->file->sniff.kind == FILE_ARCHIVE && !input->state.whole_archive;
  input->edited = true;
  input->replacement = (Strings){0};
  vec_each(object, &host->selection.objects) {
    if ((*object)->input == input && (!keeps_archive || needs_change(host, *object)) &&
        !add_stand_in(host, *object, &input->replacement))
      return false;
  }
  if (keeps_archive)
    vec_push(host->ctx->arena, &input->replacement,
             path_as_word(host->ctx->arena, input->file->path));
  return true;
}

bool replace_inputs(HostLink *host) {
  Map replaced = {0};
  vec_each(each, &host->selection.objects) {
    Input *input = (*each)->input;
    if (needs_change(host, *each) && map_add(host->ctx->arena, &replaced, input->file->path) &&
        !replace_input(host, input))
      return false;
  }
  // The line may name such a file a second time.
  vec_each(each, &host->inputs.list) {
    Input *input = *each;
    if (input->file && map_has(&replaced, input->file->path) &&
        input->file->sniff.kind != FILE_ARCHIVE)
      input->edited = true;
  }
  return true;
}
