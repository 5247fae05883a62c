// Finds the *mentions* of some sections of a host file: the relocations, symbols, pointers and
// instructions that name a place in them. An object lists them all in its relocations. A linked
// file has no relocations for its code, so the code is scanned, for x86-64 and AArch64.
#include "shrink/private.h"

#include <string.h>

enum { WORD = 8 };

typedef struct MentionSearch {
  const ElfFile *elf;
  const MentionListener *listener;
  uint64_t lowest, extent; // The range of addresses that holds all the listener's sections
} MentionSearch;

static uint64_t word_at(const uint8_t *place) {
  uint64_t word = 0;
  memcpy(&word, place, sizeof word);
  return word;
}

static uint32_t half_at(const uint8_t *place) {
  uint32_t half = 0;
  memcpy(&half, place, sizeof half);
  return half;
}

static const Processor *processor(const ElfFile *elf) {
  return processor_of(elf->header.e_machine);
}

// Passes the mention to the listener, if `address` lies in one of its sections.
static void tell(const MentionSearch *search, uint64_t address, FatbinMention mention) {
  if (address - search->lowest >= search->extent) return;
  vec_each(each, &search->listener->sections) {
    mention.section = *each;
    mention.offset = address - (*each)->header.sh_addr;
    if (mention.offset < (*each)->data.size)
      search->listener->on_mention(search->listener->data, &mention);
  }
}

// Passes on a number from the code that may be an address.
static void guess(const MentionSearch *search, uint64_t address) {
  if (address - search->lowest < search->extent)
    tell(search, address, (FatbinMention){.is_guess = true});
}

// Describes the pointer at this offset of `home`. The result is zeroed if no pointer fits there.
static FatbinMention pointer_in(const ElfSection *home, uint64_t offset) {
  Span word;
  return home && span_slice(home->data, offset, WORD, &word)
             ? (FatbinMention){.home = home, .word = word.data}
             : (FatbinMention){0};
}

static FatbinMention pointer_at(const ElfFile *elf, uint64_t address) {
  vec_each(section, &elf->sections) {
    if (section->header.sh_flags & SHF_ALLOC &&
        address - section->header.sh_addr < section->data.size)
      return pointer_in(section, address - section->header.sh_addr);
  }
  return (FatbinMention){0};
}

static const uint8_t *addend_of(const ElfSection *table, size_t index) {
  return table->data.data + index * sizeof(Elf64_Rela) + offsetof(Elf64_Rela, r_addend);
}

// Searches a table of dynamic relocations. Only a relative one gives a pointer that can be mended.
static void search_dynamic(const MentionSearch *search, const ElfSection *table,
                           const ElfSymbols *symbols) {
  uint32_t relative = processor(search->elf)->relative;
  for (size_t i = 0; i < elf_relocation_count(table); i++) {
    Elf64_Rela row = elf_relocation(table, i);
    uint64_t address = (uint64_t)row.r_addend, symbol = ELF64_R_SYM(row.r_info);
    if (ELF64_R_TYPE(row.r_info) == relative && address - search->lowest < search->extent) {
      FatbinMention mention = pointer_at(search->elf, row.r_offset);
      if (mention.word) mention.addend = addend_of(table, i);
      tell(search, address, mention);
    } else if (symbol < symbols->count && symbols->items[symbol].section &&
               symbols->items[symbol].type != STT_TLS) {
      tell(search, symbols->items[symbol].value + address, (FatbinMention){0});
    }
  }
}

static void tell_of_word(const MentionSearch *search, uint64_t address) {
  FatbinMention mention = pointer_at(search->elf, address);
  if (mention.word) tell(search, word_at(mention.word), mention);
}

// Searches a table of packed relative relocations. An even row is the address of a pointer. An odd
// row is a bitmap of the pointers among the 63 words that come next.
static void search_packed(const MentionSearch *search, const ElfSection *table) {
  uint64_t next = 0;
  for (Reader rows = reader_at(table->data, 0); reader_left(&rows) >= WORD;) {
    uint64_t row = read_u64(&rows);
    if (!(row & 1)) tell_of_word(search, row);
    for (uint64_t bit = 1; row & 1 && bit < 64; bit++)
      if (row >> bit & 1) tell_of_word(search, next + (bit - 1) * WORD);
    next = row & 1 ? next + (uint64_t)63 * WORD : row + WORD;
  }
}

// Searches the data of a program at a fixed address. That has no relocations, so any aligned word
// may be a pointer.
static void search_fixed_data(const MentionSearch *search, const ElfSection *section) {
  for (uint64_t at = -section->header.sh_addr % WORD; at + WORD <= section->data.size; at += WORD) {
    const uint8_t *word = section->data.data + at;
    tell(search, word_at(word), (FatbinMention){.home = section, .word = word, .is_guess = true});
  }
}

// Returns whether the bytes before `at` can be those of a mov or push instruction whose 32-bit
// number starts at `at`.
static bool takes_number(const uint8_t *at) {
  enum { MOV = 0xc7, PUSH = 0x68, MOV_TO_REGISTER = 0xb8 };
  return (at[-1] & ~7) == MOV_TO_REGISTER || at[-1] == PUSH || at[-2] == MOV || at[-3] == MOV ||
         at[-4] == MOV || at[-6] == MOV || at[-7] == MOV;
}

// Searches x86-64 code for addresses. Instructions have no fixed length, so each byte is tried as
// the start of an operand.
static void search_x86(const MentionSearch *search, const ElfSection *section) {
  enum { LEA = 0x8d, LONGEST_OPCODE = 7 };
  const ElfSection *table = elf_section(search->elf, ".got.plt");
  if (!table) table = elf_section(search->elf, ".got");
  bool is_fixed = search->elf->header.e_type == ET_EXEC;
  for (size_t i = 1; i + 4 <= section->data.size; i++) {
    const uint8_t *at = section->data.data + i;
    if (i >= 2 && at[-2] == LEA && (at[-1] & 0xc7) == 5) // Relative to the next instruction
      guess(search, section->header.sh_addr + i + 4 + (uint64_t)(int32_t)half_at(at));
    if (is_fixed && (i < LONGEST_OPCODE || takes_number(at))) guess(search, half_at(at));
    if (i >= 2 && (at[-2] & ~1) == 0x48 && (at[-1] & ~7) == 0xb8 && i + WORD <= section->data.size)
      // The larger code models use movabs, with an address or a distance from the offset table.
      guess(search, word_at(at) + (table && !is_fixed ? table->header.sh_addr : 0));
  }
}

static void found_use(void *search, AddressUse use) {
  if (!use.calls) guess(search, use.address);
}

// Searches a section of code. x86-64 has a scan of its own here, because the common one takes every
// number in a program at a fixed address for an address, and so would pin too much.
static void search_code(const MentionSearch *search, const ElfSection *section) {
  if (processor(search->elf) == &processor_x86_64)
    search_x86(search, section);
  else
    processor(search->elf)
        ->scan(&(CodeScan){section->data, section->header.sh_addr,
                           search->elf->header.e_type == ET_EXEC, found_use, (void *)search});
}

static bool is_watched(const MentionListener *listener, const ElfSection *section) {
  vec_each(each, &listener->sections) {
    if (*each == section) return true;
  }
  return false;
}

static bool search_linked(Context *ctx, const ElfFile *elf, const MentionListener *listener) {
  MentionSearch search = {elf, listener, .lowest = UINT64_MAX};
  uint64_t highest = 0;
  vec_each(each, &listener->sections) {
    uint64_t start = (*each)->header.sh_addr, end = start + (*each)->data.size;
    if (start < search.lowest) search.lowest = start;
    if (end > highest) highest = end;
  }
  search.extent = highest - search.lowest;
  ElfSymbols symbols;
  if (!elf_symbols(ctx, elf, SHT_DYNSYM, &symbols)) return false;
  // An exported symbol counts as a mention, since another file may use it.
  vec_each(symbol, &symbols) {
    if (symbol->binding != STB_LOCAL && is_watched(listener, elf_section_at(elf, symbol->section)))
      tell(&search, symbol->value, (FatbinMention){0});
  }
  vec_each(section, &elf->sections) {
    uint32_t type = section->header.sh_type;
    if (!(section->header.sh_flags & SHF_ALLOC) || is_watched(listener, section)) continue;
    if (type == SHT_RELA)
      search_dynamic(&search, section, &symbols);
    else if (type == SECTION_RELR)
      search_packed(&search, section);
    else if (section->header.sh_flags & SHF_EXECINSTR)
      search_code(&search, section);
    else if (type == SHT_PROGBITS && elf->header.e_type == ET_EXEC)
      search_fixed_data(&search, section);
    file_release(section->data);
  }
  return true;
}

static void tell_in(const MentionListener *listener, const ElfSection *section, uint64_t offset,
                    FatbinMention mention) {
  mention.section = section;
  mention.offset = offset;
  if (offset < section->data.size) listener->on_mention(listener->data, &mention);
}

// Searches one relocation table of an object. A relocation names a place either by a section and an
// addend, where the addend has to be mended, or by a symbol, where mending the symbol is enough.
static void search_relocations(const ElfFile *elf, const MentionListener *listener,
                               const ElfSection *table, const ElfSymbols *symbols) {
  const ElfSection *home = elf_section_at(elf, table->header.sh_info);
  uint32_t absolute = processor(elf)->address;
  for (size_t i = 0; home && i < elf_relocation_count(table); i++) {
    Elf64_Rela row = elf_relocation(table, i);
    if (is_watched(listener, home)) tell_in(listener, home, row.r_offset, (FatbinMention){0});
    if (ELF64_R_SYM(row.r_info) >= symbols->count) continue;
    const ElfSymbol *symbol = &symbols->items[ELF64_R_SYM(row.r_info)];
    const ElfSection *section = elf_section_at(elf, symbol->section);
    if (!is_watched(listener, section)) continue;
    uint64_t offset = symbol->value + (uint64_t)row.r_addend;
    bool is_pointer = ELF64_R_TYPE(row.r_info) == absolute && table->header.sh_type == SHT_RELA &&
                      (symbol->type == STT_SECTION || !row.r_addend);
    FatbinMention mention = is_pointer ? pointer_in(home, row.r_offset) : (FatbinMention){0};
    if (mention.word && symbol->type == STT_SECTION) mention.addend = addend_of(table, i);
    tell_in(listener, section, offset, mention);
    if (is_pointer) continue;
    // On x86-64 a relative operand counts from its own end, so its addend is 4 short of the place.
    tell_in(listener, section, offset + 4, mention);
    if (symbol->type != STT_SECTION) tell_in(listener, section, symbol->value, mention);
  }
}

static bool search_object(Context *ctx, const ElfFile *elf, const MentionListener *listener) {
  ElfSymbols symbols;
  if (!elf_symbols(ctx, elf, SHT_SYMTAB, &symbols)) return false;
  // A global symbol counts as a mention, since another object may use it.
  vec_each(symbol, &symbols) {
    const ElfSection *section = elf_section_at(elf, symbol->section);
    if (symbol->binding != STB_LOCAL && is_watched(listener, section))
      tell_in(listener, section, symbol->value, (FatbinMention){0});
  }
  vec_each(table, &elf->sections) {
    if (elf_relocation_count(table)) search_relocations(elf, listener, table, &symbols);
  }
  return true;
}

bool mentions_find(Context *ctx, const ElfFile *elf, const MentionListener *listener) {
  return (elf->header.e_type == ET_REL ? search_object : search_linked)(ctx, elf, listener);
}
