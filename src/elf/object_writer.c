// Builds ELF objects in memory, from nothing or by adding to objects that were compiled with
// cuweld, and lays them out as files. elf.c describes the format.
#include "elf/private.h"

#include <string.h>

static OutSymbol *add_symbol(OutObject *object, OutSymbol symbol) {
  OutSymbol *added = arena_copy(object->arena, &symbol, sizeof symbol);
  vec_push(object->arena, &object->symbols, added);
  if (symbol.binding != STB_LOCAL) map_put(object->arena, &object->globals, symbol.name, added);
  return added;
}

OutSection *object_add_section(OutObject *object, const char *name, uint32_t type, uint64_t flags,
                               uint64_t alignment) {
  OutSection *section = arena_new(object->arena, OutSection);
  section->name = name;
  section->header = (Elf64_Shdr){.sh_type = type, .sh_flags = flags, .sh_addralign = alignment};
  section->data.arena = object->arena;
  section->start = add_symbol(object, (OutSymbol){"", section, .type = STT_SECTION});
  vec_push(object->arena, &object->sections, section);
  return section;
}

OutObject object_start(Arena *arena, const Processor *processor) {
  OutObject object = {arena, .processor = processor, .marks = processor->marks};
  // Without this section, linkers make the program's stack executable.
  object_add_section(&object, ".note.GNU-stack", SHT_PROGBITS, 0, 1);
  return object;
}

OutObject object_empty(Arena *arena) {
  OutObject object = object_start(arena, &processor_x86_64);
  object.marks = (Span){0};
  return object;
}

OutSymbol *object_symbol(OutObject *object, const char *name) {
  OutSymbol *known = map_get(&object->globals, name);
  return known ? known : add_symbol(object, (OutSymbol){name, .binding = STB_GLOBAL});
}

OutSymbol *object_define_hidden(OutObject *object, const char *name, OutSection *section,
                                uint64_t value, uint8_t type) {
  OutSymbol *symbol = object_symbol(object, name);
  *symbol = (OutSymbol){name, section, value, 0, STB_GLOBAL, type, STV_HIDDEN, 0};
  return symbol;
}

void object_relocate(OutObject *object, OutSection *section, uint64_t offset, uint32_t type,
                     const OutSymbol *symbol, int64_t addend) {
  vec_push(object->arena, &section->relocations, (OutRelocation){offset, type, symbol, addend});
}

void object_point(OutObject *object, OutSection *section, uint64_t offset, const OutSymbol *symbol,
                  uint64_t addend) {
  object_relocate(object, section, offset, object->processor->address, symbol, (int64_t)addend);
}

uint64_t object_add_thunk(OutObject *object, OutSection *code, const Thunk *thunk,
                          const OutSymbol *operand, uint64_t offset, const OutSymbol *function) {
  buffer_align(&code->data, 16);
  uint64_t start = buffer_add_span(&code->data, thunk->code);
  for (const ThunkRelocation *each = thunk->relocations; each->type; each++)
    object_relocate(object, code, start + each->offset, each->type,
                    each->is_jump ? function : operand,
                    each->addend + (each->is_jump ? 0 : (int64_t)offset));
  return start;
}

static OutSection *copy_section(OutObject *object, const ElfSection *from) {
  const Elf64_Shdr *header = &from->header;
  if (!(header->sh_flags & SHF_ALLOC) || str_equal(from->name, MARKS_SECTION)) return NULL;
  OutSection *section = object_add_section(object, from->name, header->sh_type, header->sh_flags,
                                           header->sh_addralign);
  section->header.sh_entsize = header->sh_entsize;
  section->header.sh_size = header->sh_size;
  buffer_add_span(&section->data, from->data);
  return section;
}

// A global symbol may already be in the object, as when another compiled object refers to it. The
// two then become one symbol, which has the definition if either has.
static OutSymbol *copy_symbol(OutObject *object, const ElfSymbol *from, OutSection *section) {
  OutSymbol copy = {from->name,    section,    from->value, from->size,
                    from->binding, from->type, from->other, 0};
  OutSymbol *known = from->binding == STB_LOCAL ? NULL : map_get(&object->globals, from->name);
  if (known && section) *known = copy;
  return known ? known : add_symbol(object, copy);
}

bool object_add_compiled(Context *ctx, OutObject *object, Span bytes) {
  ElfFile elf;
  ElfSymbols from;
  if (!elf_read(ctx, "cuweld's runtime", bytes, &elf) || !elf_symbols(ctx, &elf, SHT_SYMTAB, &from))
    return false;
  OutSection **sections = arena_array(ctx->arena, OutSection *, elf.sections.count);
  for (size_t i = 0; i < elf.sections.count; i++)
    sections[i] = copy_section(object, &elf.sections.items[i]);
  OutSymbol **symbols = arena_array(ctx->arena, OutSymbol *, from.count);
  for (size_t i = 1; i < from.count; i++) {
    const ElfSymbol *symbol = &from.items[i];
    OutSection *section = symbol->section < elf.sections.count ? sections[symbol->section] : NULL;
    if (section && symbol->type == STT_SECTION)
      symbols[i] = section->start;
    else if (section || !symbol->section)
      symbols[i] = copy_symbol(object, symbol, section);
  }
  vec_each(table, &elf.sections) {
    for (size_t i = 0; i < elf_relocation_count(table) && sections[table->header.sh_info]; i++) {
      Elf64_Rela entry = elf_relocation(table, i);
      object_relocate(object, sections[table->header.sh_info], entry.r_offset,
                      ELF64_R_TYPE(entry.r_info), symbols[ELF64_R_SYM(entry.r_info)],
                      entry.r_addend);
    }
  }
  return true;
}

// The three buffers that an object is laid out in. The last two are appended to `file` at the end.
typedef struct ObjectLayout {
  Buffer file, headers, section_names;
} ObjectLayout;

// The first sections have fixed indices, so that the headers of others can refer to them.
enum { SECTION_NAMES = 1, SYMBOL_NAMES, SYMBOL_TABLE, FIRST_SECTION };

// Appends a section's data to the file, and returns its header with the name, offset and size set.
static Elf64_Shdr place(ObjectLayout *writer, const char *name, Elf64_Shdr header,
                        const Buffer *data) {
  header.sh_name = (uint32_t)buffer_add_string(&writer->section_names, name);
  buffer_align(&writer->file, header.sh_addralign);
  header.sh_offset = writer->file.size;
  if (header.sh_type != SHT_NOBITS) {
    header.sh_size = data->size;
    buffer_add_span(&writer->file, buffer_span(data));
  }
  return header;
}

static void add_section(ObjectLayout *writer, const char *name, Elf64_Shdr header,
                        const Buffer *data) {
  header = place(writer, name, header, data);
  buffer_add(&writer->headers, &header, sizeof header);
}

static void add_symbols(const OutObject *object, bool locals, Buffer *table, Buffer *names) {
  vec_each(each, &object->symbols) {
    OutSymbol *symbol = *each;
    if ((symbol->binding == STB_LOCAL) != locals) continue;
    Elf64_Sym raw = {*symbol->name ? (uint32_t)buffer_add_string(names, symbol->name) : 0,
                     ELF64_ST_INFO(symbol->binding, symbol->type),
                     symbol->visibility,
                     symbol->section ? (uint16_t)symbol->section->index : SHN_UNDEF,
                     symbol->value,
                     symbol->size};
    symbol->index = (uint32_t)(buffer_add(table, &raw, sizeof raw) / sizeof raw);
  }
}

static void write_symbols(ObjectLayout *writer, const OutObject *object) {
  Buffer table = {.arena = object->arena}, names = {.arena = object->arena};
  buffer_grow(&table, sizeof(Elf64_Sym));
  buffer_grow(&names, 1);
  add_symbols(object, true, &table, &names);
  uint32_t first_global = (uint32_t)(table.size / sizeof(Elf64_Sym));
  add_symbols(object, false, &table, &names);
  add_section(writer, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1}, &names);
  add_section(writer, ".symtab",
              (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                           .sh_link = SYMBOL_NAMES,
                           .sh_info = first_global,
                           .sh_addralign = 8,
                           .sh_entsize = sizeof(Elf64_Sym)},
              &table);
}

static void write_relocations(ObjectLayout *writer, Arena *arena, const OutSection *section) {
  Buffer table = {.arena = arena};
  vec_each(each, &section->relocations) {
    Elf64_Rela raw = {each->offset, ELF64_R_INFO(each->symbol->index, each->type), each->addend};
    buffer_add(&table, &raw, sizeof raw);
  }
  if (!table.size) return;
  add_section(writer, str_format(arena, ".rela%s", section->name),
              (Elf64_Shdr){.sh_type = SHT_RELA,
                           .sh_flags = SHF_INFO_LINK,
                           .sh_link = SYMBOL_TABLE,
                           .sh_info = section->index,
                           .sh_addralign = 8,
                           .sh_entsize = sizeof(Elf64_Rela)},
              &table);
}

static void write_marks(ObjectLayout *writer, Span marks) {
  if (!marks.size) return;
  add_section(writer, MARKS_SECTION,
              (Elf64_Shdr){.sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_addralign = 8},
              &(Buffer){.data = (uint8_t *)marks.data, .size = marks.size});
}

static void finish(ObjectLayout *writer, const Processor *processor) {
  Elf64_Shdr names =
      place(writer, ".shstrtab", (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1},
            &writer->section_names);
  memcpy(writer->headers.data + SECTION_NAMES * sizeof names, &names, sizeof names);
  buffer_align(&writer->file, 8);
  Elf64_Ehdr header = {
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_REL,
      .e_machine = processor->machine,
      .e_version = EV_CURRENT,
      .e_shoff = buffer_add_span(&writer->file, buffer_span(&writer->headers)),
      .e_ehsize = sizeof header,
      .e_shentsize = sizeof names,
      .e_shnum = (uint16_t)(writer->headers.size / sizeof names),
      .e_shstrndx = SECTION_NAMES};
  memcpy(writer->file.data, &header, sizeof header);
}

Span object_bytes(OutObject *object) {
  Arena *arena = object->arena;
  ObjectLayout writer = {{.arena = arena}, {.arena = arena}, {.arena = arena}};
  size_t room = 1280 + object->marks.size + 128 * object->symbols.count;
  uint32_t index = FIRST_SECTION;
  vec_each(section, &object->sections) {
    (*section)->index = index++;
    room += 256 + (*section)->data.size + (*section)->relocations.count * sizeof(Elf64_Rela);
  }
  writer.file.data = vec_reserve(arena, NULL, 1, 0, &writer.file.capacity, room);
  buffer_grow(&writer.file, sizeof(Elf64_Ehdr));
  buffer_grow(&writer.headers, SYMBOL_NAMES * sizeof(Elf64_Shdr));
  buffer_grow(&writer.section_names, 1);
  write_symbols(&writer, object);
  vec_each(section, &object->sections)
    add_section(&writer, (*section)->name, (*section)->header, &(*section)->data);
  vec_each(section, &object->sections) write_relocations(&writer, arena, *section);
  write_marks(&writer, object->marks);
  finish(&writer, object->processor);
  return buffer_span(&writer.file);
}
