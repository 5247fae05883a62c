// Changes the symbol table of a copy of an object. Every symbol keeps its index, so the relocations
// need no change.
#include "elf/private.h"

#include <string.h>

void symbol_undefine(uint8_t *copy, const ElfFile *elf, size_t index) {
  uint8_t *place =
      copy + elf_section_of_type(elf, SHT_SYMTAB)->header.sh_offset + index * sizeof(Elf64_Sym);
  Elf64_Sym symbol;
  memcpy(&symbol, place, sizeof symbol);
  symbol = (Elf64_Sym){.st_name = symbol.st_name, .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE)};
  memcpy(place, &symbol, sizeof symbol);
}

// Appends `more` to a section of `out`, which is a copy of the file. To make room, the section is
// moved to the end of the file.
static void extend_section(Buffer *out, const ElfFile *elf, const ElfSection *section, Span more) {
  Elf64_Shdr header = section->header;
  size_t index = (size_t)(section - elf->sections.items);
  buffer_align(out, sizeof(uint64_t));
  header.sh_offset = buffer_add_span(out, section->data);
  header.sh_size += more.size;
  buffer_add_span(out, more);
  memcpy(out->data + elf->header.e_shoff + index * sizeof header, &header, sizeof header);
}

Span symbols_add_global(Arena *arena, const ElfFile *elf, const NewSymbols *added) {
  const ElfSection *table = elf_section_of_type(elf, SHT_SYMTAB);
  const ElfSection *strings = elf_section_at(elf, table->header.sh_link);
  const ElfSection *large = elf_section_of_type(elf, SHT_SYMTAB_SHNDX);
  Buffer out = {.arena = arena}, symbols = out, names = out, indices = out;
  vec_each(each, added) {
    Elf64_Sym symbol;
    Reader old = reader_at(table->data, each->index * sizeof symbol);
    read_into(&old, &symbol, sizeof symbol);
    symbol.st_name = (uint32_t)(strings->data.size + buffer_add_string(&names, each->name));
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(symbol.st_info));
    buffer_add(&symbols, &symbol, sizeof symbol);
    old = reader_at(large ? large->data : (Span){0}, each->index * sizeof(uint32_t));
    buffer_add_u32(&indices, read_u32(&old));
  }
  buffer_add_span(&out, elf->bytes);
  extend_section(&out, elf, strings, buffer_span(&names));
  extend_section(&out, elf, table, buffer_span(&symbols));
  if (large) extend_section(&out, elf, large, buffer_span(&indices));
  return buffer_span(&out);
}
