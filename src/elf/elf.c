// Reads 64-bit little-endian ELF, which is the format of host objects, shared libraries and
// programs, and of cubins too.
//
// The header at the start of the file points to a table of sections, each of which is a named range
// of the file's bytes. Three kinds of section matter to a linker. A symbol table gives names to
// places in other sections. A table of relocations lists the places in one section (its sh_info)
// where the linker must put the address of a symbol. A note section holds records, each with a type
// and the name of its owner. A linked file also has a table of segments, which tells the loader
// what to map.
#include "elf/private.h"

#include <inttypes.h>

// A cubin marks the sections that take no room in the file with these types, in place of
// SHT_NOBITS.
enum { CUDA_GLOBAL = 0x70000007, CUDA_LOCAL = 0x70000009, CUDA_SHARED = 0x7000000a };

bool report_damage(Context *ctx, const char *name, uint64_t offset, const char *what) {
  return fail(ctx, "damaged-input", "%s is damaged or cut off at offset %" PRIu64 ": %s", name,
              offset, what);
}

bool elf_header(Span bytes, Elf64_Ehdr *header) {
  Reader reader = reader_at(bytes, 0);
  read_into(&reader, header, sizeof *header);
  return !reader.failed && span_starts(bytes, ELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 &&
         header->e_ident[EI_DATA] == ELFDATA2LSB;
}

// Reads the table of sections, and sets `names_index` to the section that holds their names. If
// that index or the number of sections is too large for the file's header, section 0 holds it.
static bool read_headers(Context *ctx, ElfFile *elf, size_t *names_index) {
  Elf64_Shdr first;
  Reader table = reader_at(elf->bytes, elf->header.e_shoff), start = table;
  read_into(&start, &first, sizeof first);
  uint64_t count = elf->header.e_shnum ? elf->header.e_shnum : first.sh_size;
  *names_index = elf->header.e_shstrndx == SHN_XINDEX ? first.sh_link : elf->header.e_shstrndx;
  if (start.failed || !count || count > reader_left(&table) / sizeof first) return false;
  elf->sections.items = arena_array(ctx->arena, ElfSection, count);
  while (elf->sections.count < count)
    read_into(&table, &elf->sections.items[elf->sections.count++].header, sizeof first);
  return true;
}

static bool takes_no_room(const ElfFile *elf, uint32_t type) {
  if (type == SHT_NULL || type == SHT_NOBITS) return true;
  return elf->header.e_machine == EM_CUDA &&
         (type == CUDA_GLOBAL || type == CUDA_LOCAL || type == CUDA_SHARED);
}

bool elf_read(Context *ctx, const char *name, Span bytes, ElfFile *elf) {
  *elf = (ElfFile){.name = name, .bytes = bytes};
  if (!elf_header(bytes, &elf->header))
    return report_damage(ctx, name, 0, "no whole 64-bit ELF header");
  Span segments;
  if (elf->header.e_phnum &&
      !span_slice(bytes, elf->header.e_phoff,
                  (uint64_t)elf->header.e_phnum * elf->header.e_phentsize, &segments))
    return report_damage(ctx, name, elf->header.e_phoff, "no whole table of segments");
  if (elf->header.e_shoff == 0) return true;
  size_t names = 0;
  if (!read_headers(ctx, elf, &names) || names >= elf->sections.count)
    return report_damage(ctx, name, elf->header.e_shoff, "no whole section table");
  vec_each(section, &elf->sections) {
    const Elf64_Shdr *header = &section->header;
    if (takes_no_room(elf, header->sh_type)) continue;
    // NVIDIA adds section types with each release, and some of them have a size but no contents. So
    // a section of such a type that runs past the end is taken as empty, and not as damage.
    bool unknown = elf->header.e_machine == EM_CUDA && header->sh_type >= SHT_LOPROC;
    if (!span_slice(bytes, header->sh_offset, header->sh_size, &section->data) && !unknown)
      return report_damage(ctx, name, header->sh_offset, "a section runs past the end");
  }
  vec_each(section, &elf->sections) {
    section->name =
        names ? span_string(elf->sections.items[names].data, section->header.sh_name) : "";
    if (!section->name)
      return report_damage(ctx, name, elf->header.e_shoff, "a section has no name");
  }
  return true;
}

const ElfSection *elf_section(const ElfFile *elf, const char *name) {
  vec_each(section, &elf->sections) {
    if (str_equal(section->name, name)) return section;
  }
  return NULL;
}

const ElfSection *elf_section_of_type(const ElfFile *elf, uint32_t type) {
  vec_each(section, &elf->sections) {
    if (section->header.sh_type == type) return section;
  }
  return NULL;
}

const ElfSection *elf_section_at(const ElfFile *elf, uint64_t index) {
  return index && index < elf->sections.count ? &elf->sections.items[index] : NULL;
}

// `extended` is the SHT_SYMTAB_SHNDX section, which holds the indices that do not fit in 16 bits.
static uint32_t symbol_section(const Elf64_Sym *symbol, const ElfSection *extended, size_t index) {
  if (symbol->st_shndx == SHN_XINDEX && extended) {
    Reader reader = reader_at(extended->data, 4 * index);
    return read_u32(&reader);
  }
  enum { SHN_X86_64_LCOMMON = 0xff02 }; // A large common symbol, under -mcmodel=medium
  if (symbol->st_shndx == SHN_COMMON || symbol->st_shndx == SHN_X86_64_LCOMMON) return ELF_COMMON;
  return symbol->st_shndx >= SHN_LORESERVE ? ELF_ABSOLUTE : symbol->st_shndx;
}

bool elf_symbols(Context *ctx, const ElfFile *elf, uint32_t table_type, ElfSymbols *symbols) {
  *symbols = (ElfSymbols){0};
  const ElfSection *table = elf_section_of_type(elf, table_type);
  if (!table) return true;
  const ElfSection *names = elf_section_at(elf, table->header.sh_link);
  const ElfSection *extended = elf_section_of_type(elf, SHT_SYMTAB_SHNDX);
  symbols->capacity = table->data.size / sizeof(Elf64_Sym);
  symbols->items = arena_array(ctx->arena, ElfSymbol, symbols->capacity);
  Reader reader = reader_at(table->data, 0);
  for (size_t i = 0; i < symbols->capacity; i++) {
    Elf64_Sym raw;
    read_into(&reader, &raw, sizeof raw);
    const char *name = names ? span_string(names->data, raw.st_name) : NULL;
    if (!name)
      return report_damage(ctx, elf->name, table->header.sh_offset + i * sizeof raw,
                           "a symbol has no name");
    symbols->items[symbols->count++] = (ElfSymbol){name,
                                                   raw.st_value,
                                                   raw.st_size,
                                                   symbol_section(&raw, extended, i),
                                                   ELF64_ST_BIND(raw.st_info),
                                                   ELF64_ST_TYPE(raw.st_info),
                                                   raw.st_other};
  }
  return true;
}

static size_t relocation_size(const ElfSection *section) {
  return section->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
}

size_t elf_relocation_count(const ElfSection *section) {
  uint32_t type = section->header.sh_type;
  return type == SHT_RELA || type == SHT_REL ? section->data.size / relocation_size(section) : 0;
}

Elf64_Rela elf_relocation(const ElfSection *section, size_t index) {
  Elf64_Rela relocation = {0};
  Reader reader = reader_at(section->data, index * relocation_size(section));
  read_into(&reader, &relocation, relocation_size(section));
  return relocation;
}

static Span read_padded(Reader *reader, uint32_t size) {
  Span bytes = read_bytes(reader, size);
  reader->offset += -size & 3;
  return bytes;
}

bool elf_next_note(Reader *notes, ElfNote *note) {
  uint32_t owner_size = read_u32(notes), size = read_u32(notes);
  note->type = read_u32(notes);
  note->owner = read_padded(notes, owner_size);
  note->contents = read_padded(notes, size);
  return !notes->failed;
}
