// Reads the global symbols that a host linker sees in an ELF file: those of an ordinary object, of
// an object from GCC's -flto, or of a shared library.
#include "elf/private.h"

#include <string.h>

enum { VERSION_HIDDEN = 0x8000 };

static HostSymbol host_symbol(Arena *arena, const ElfSymbol *symbol) {
  // A definition named NAME@@VERSION is the default version, which a plain reference to NAME gets.
  const char *name = symbol->name, *at = symbol->section ? strstr(name, "@@") : NULL;
  uint8_t visibility = ELF64_ST_VISIBILITY(symbol->other);
  return (HostSymbol){
      .name = at ? str_of_span(arena, span_of(name, (size_t)(at - name))) : name,
      .defined = symbol->section != 0,
      .weak = symbol->binding == STB_WEAK || symbol->binding == STB_GNU_UNIQUE,
      .common = symbol->section == ELF_COMMON,
      .hidden = visibility == STV_HIDDEN || visibility == STV_INTERNAL,
      .function = symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC,
  };
}

static bool is_gcc_table(const ElfSection *section) {
  return str_starts(section->name, ".gnu.lto_.symtab");
}

bool elf_has_gcc_lto(const ElfFile *elf) {
  vec_each(section, &elf->sections) {
    if (is_gcc_table(section)) return true;
  }
  return false;
}

// Reads the table of symbols that GCC's -flto writes. Each entry is a name, the name of a COMDAT
// group, a byte each for kind and visibility, 8 bytes of size and a 4-byte slot number. The kinds
// and visibilities are those of the linker's plug-in interface.
static bool read_gcc_table(Context *ctx, const ElfFile *elf, const ElfSection *table,
                           HostSymbols *symbols) {
  enum { DEFINED, WEAK_DEFINED, UNDEFINED, WEAK_UNDEFINED, COMMON, FIRST_HIDDEN_VISIBILITY = 2 };
  Reader reader = reader_at(table->data, 0);
  while (reader_left(&reader)) {
    const char *name = read_string(&reader);
    read_string(&reader);
    uint8_t kind = read_u8(&reader), visibility = read_u8(&reader);
    read_bytes(&reader, 12);
    vec_push(ctx->arena, symbols,
             (HostSymbol){name, .defined = kind != UNDEFINED && kind != WEAK_UNDEFINED,
                          .weak = kind == WEAK_DEFINED || kind == WEAK_UNDEFINED,
                          .common = kind == COMMON,
                          .hidden = visibility >= FIRST_HIDDEN_VISIBILITY});
  }
  return !reader.failed ||
         report_damage(ctx, elf->name, table->header.sh_offset, "its -flto symbols are cut off");
}

bool host_symbols_of_object(Context *ctx, const ElfFile *elf, const ElfSymbols *table,
                            HostSymbols *symbols) {
  *symbols = (HostSymbols){0};
  vec_each(section, &elf->sections) {
    if (is_gcc_table(section) && !read_gcc_table(ctx, elf, section, symbols)) return false;
  }
  if (symbols->count) return true;
  vec_each(symbol, table) {
    if (symbol->binding != STB_LOCAL)
      vec_push(ctx->arena, symbols, host_symbol(ctx->arena, symbol));
  }
  return true;
}

bool host_symbols_of_shared(Context *ctx, const ElfFile *elf, HostSymbols *symbols) {
  *symbols = (HostSymbols){0};
  ElfSymbols table;
  if (!elf_symbols(ctx, elf, SHT_DYNSYM, &table)) return false;
  const ElfSection *section = elf_section_of_type(elf, SHT_GNU_versym);
  Reader versions = reader_at(section ? section->data : (Span){0}, 0);
  vec_each(symbol, &table) {
    uint16_t version = read_u16(&versions);
    bool versioned = symbol->section ? version & VERSION_HIDDEN : version > VER_NDX_GLOBAL;
    if (symbol->binding != STB_LOCAL && !versioned)
      vec_push(ctx->arena, symbols, host_symbol(ctx->arena, symbol));
  }
  return true;
}

DynamicInfo elf_dynamic_info(Arena *arena, const ElfFile *elf) {
  DynamicInfo info = {0};
  const ElfSection *dynamic = elf_section_of_type(elf, SHT_DYNAMIC);
  const ElfSection *names = dynamic ? elf_section_at(elf, dynamic->header.sh_link) : NULL;
  if (!names) return info;
  for (Reader entries = reader_at(dynamic->data, 0); reader_left(&entries);) {
    uint64_t tag = read_u64(&entries), value = read_u64(&entries);
    if (tag == DT_SONAME) info.soname = span_string(names->data, value);
    if (tag == DT_RPATH) info.rpath = span_string(names->data, value);
    if (tag == DT_RUNPATH) info.runpath = span_string(names->data, value);
    if (tag == DT_NEEDED && span_string(names->data, value))
      vec_push(arena, &info.needed, span_string(names->data, value));
  }
  return info;
}
