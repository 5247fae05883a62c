// 64-bit little-endian ELF, as host objects, shared libraries and cubins all are.
#pragma once
#include "base/context.h"

#include <elf.h>

typedef struct ElfSection {
  const char *name;
  Elf64_Shdr header;
  Span data; // Empty if the section takes no room in the file
} ElfSection;

typedef struct ElfFile {
  const char *name; // For messages
  Span bytes;
  Elf64_Ehdr header;
  VEC(ElfSection) sections;
} ElfFile;

typedef struct ElfSymbol {
  const char *name;
  uint64_t value, size;
  uint32_t section; // An index, or ELF_ABSOLUTE or ELF_COMMON. 0 for an undefined symbol
  uint8_t binding, type, other;
} ElfSymbol;

// Clear of real indices, which pass SHN_LORESERVE in large objects.
enum { ELF_ABSOLUTE = 0x7ffffff1, ELF_COMMON = 0x7ffffff2 };

typedef VEC(ElfSymbol) ElfSymbols;

// Reports that `name` is damaged at `offset`, and returns false.
bool report_damage(Context *ctx, const char *name, uint64_t offset, const char *what);

// False for anything but 64-bit little-endian ELF.
bool elf_header(Span bytes, Elf64_Ehdr *header);
bool elf_read(Context *ctx, const char *name, Span bytes, ElfFile *elf);
const ElfSection *elf_section(const ElfFile *elf, const char *name);
const ElfSection *elf_section_of_type(const ElfFile *elf, uint32_t type);
const ElfSection *elf_section_at(const ElfFile *elf, uint64_t index); // NULL for 0 or out of range
// Every symbol of SHT_SYMTAB or SHT_DYNSYM, at its own index. None if there is no such table.
bool elf_symbols(Context *ctx, const ElfFile *elf, uint32_t table_type, ElfSymbols *symbols);

// The entries of a SHT_RELA or SHT_REL section; 0 for any other.
size_t elf_relocation_count(const ElfSection *section);
Elf64_Rela elf_relocation(const ElfSection *section, size_t index);

typedef struct ElfNote {
  uint32_t type;
  Span owner, contents;
} ElfNote;

// The next note of a note section or segment.
bool elf_next_note(Reader *notes, ElfNote *note);
