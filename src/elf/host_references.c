// Finds which places in a linked file refer to which functions and strings, even if the file is
// stripped.
//
// A linked file has no relocations for its code, so the processor's scan looks for instructions
// that load or call an address. Addresses in data come from the dynamic relocations, and in a
// program with fixed addresses from every word of its data. The starts of functions come from the
// symbols and from the unwinder's table, .eh_frame_hdr, which strip keeps.
#include "elf/private.h"

#include <ctype.h>

// The version and encodings that every linker writes at the start of .eh_frame_hdr. They mean that
// the table has a count, and then for each function two 32-bit offsets from the section's start.
// The first of the two is the function's.
#define UNWIND_TABLE_START "\x01\x1b\x03\x3b"

typedef struct ReferenceScan {
  Arena *arena;
  const ElfFile *elf;
  const Map *strings;
  const ElfSection *rodata, *got;
  uint64_t *slots; // What each word of the GOT holds once the file is loaded
  HostReferences *found;
} ReferenceScan;

static bool holds(const ElfSection *section, uint64_t address) {
  return section && address - section->header.sh_addr < section->data.size;
}

static const ElfSection *code_at(const ElfFile *elf, uint64_t address) {
  vec_each(section, &elf->sections) {
    if (section->header.sh_flags & SHF_EXECINSTR && holds(section, address)) return section;
  }
  return NULL;
}

static uint64_t start_before(const HostReferences *found, uint64_t place) {
  size_t low = 0, high = found->starts.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (found->starts.items[middle] <= place)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? found->starts.items[low - 1] : 0;
}

uint64_t host_function_at(const ElfFile *elf, const HostReferences *found, uint64_t place) {
  return code_at(elf, place) ? start_before(found, place) : 0;
}

const char *host_symbol_at(const HostReferences *found, uint64_t place) {
  vec_each(symbol, &found->symbols) {
    if (place - symbol->value < symbol->size) return symbol->name;
  }
  return NULL;
}

static void add_symbols(ReferenceScan *scan, const ElfSymbols *symbols) {
  vec_each(symbol, symbols) {
    if (!symbol->section || (symbol->type != STT_FUNC && symbol->type != STT_OBJECT)) continue;
    vec_push(scan->arena, &scan->found->symbols, *symbol);
    if (symbol->type == STT_FUNC) vec_push(scan->arena, &scan->found->starts, symbol->value);
  }
}

static void add_unwound_functions(ReferenceScan *scan) {
  const ElfSection *table = elf_section(scan->elf, ".eh_frame_hdr");
  if (!table || !span_starts(table->data, UNWIND_TABLE_START)) return;
  for (Reader rows = reader_at(table->data, 12); reader_left(&rows) >= 8; read_u32(&rows)) {
    uint64_t start = table->header.sh_addr + (uint64_t)(int64_t)(int32_t)read_u32(&rows);
    vec_push(scan->arena, &scan->found->starts, start);
  }
}

static int compare_addresses(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

static bool is_wanted(const ReferenceScan *scan, const char *string) {
  if (scan->strings) return map_has(scan->strings, string);
  const char *end = string;
  while (isalnum((unsigned char)*end) || *end == '_') end++;
  return end > string && !*end;
}

// Records that `place` uses `address`, if that is a function, a wanted string or the target of a
// call that leaves the file. An address in the GOT stands for the address that its slot holds.
static void add_reference(ReferenceScan *scan, uint64_t place, uint64_t address, bool calls) {
  HostReference reference = {place, .calls = calls};
  if (holds(scan->got, address)) address = scan->slots[(address - scan->got->header.sh_addr) / 8];
  if (address && start_before(scan->found, address) == address) {
    reference.function = address;
  } else if (calls) {
    const ElfSection *section = code_at(scan->elf, address);
    if (address && (!section || !str_starts(section->name, ".plt"))) return;
  } else {
    if (holds(scan->rodata, address))
      reference.string = span_string(scan->rodata->data, address - scan->rodata->header.sh_addr);
    if (!reference.string || !is_wanted(scan, reference.string)) return;
  }
  vec_push(scan->arena, &scan->found->references, reference);
}

static void scan_relocations(ReferenceScan *scan, const ElfSymbols *dynamic) {
  const ElfSection *section = elf_section(scan->elf, ".rela.dyn");
  for (size_t i = 0; section && i < elf_relocation_count(section); i++) {
    Elf64_Rela relocation = elf_relocation(section, i);
    uint64_t index = ELF64_R_SYM(relocation.r_info), address = (uint64_t)relocation.r_addend;
    if (index && index < dynamic->count) address += dynamic->items[index].value;
    if (holds(scan->got, relocation.r_offset))
      scan->slots[(relocation.r_offset - scan->got->header.sh_addr) / 8] = address;
    else
      add_reference(scan, relocation.r_offset, address, false);
  }
}

static void add_use(void *scan, AddressUse use) {
  add_reference(scan, use.place, use.address, use.calls);
}

static void scan_section(ReferenceScan *scan, const ElfSection *section) {
  uint64_t start = section->header.sh_addr;
  if (section->header.sh_flags & SHF_EXECINSTR) {
    processor_of(scan->elf->header.e_machine)
        ->scan(
            &(CodeScan){section->data, start, scan->elf->header.e_type == ET_EXEC, add_use, scan});
  } else if (scan->elf->header.e_type == ET_EXEC &&
             (str_starts(section->name, ".data") || section == scan->rodata)) {
    for (Reader words = reader_at(section->data, 0); reader_left(&words) >= sizeof(uint64_t);) {
      uint64_t place = start + words.offset;
      add_reference(scan, place, read_u64(&words), false);
    }
  }
}

bool host_references_read(Context *ctx, const ElfFile *elf, const Map *strings,
                          HostReferences *found) {
  *found = (HostReferences){0};
  ElfSymbols all, dynamic;
  if (!elf_symbols(ctx, elf, SHT_SYMTAB, &all) || !elf_symbols(ctx, elf, SHT_DYNSYM, &dynamic))
    return false;
  ReferenceScan scan = {
      ctx->arena,    elf, strings, elf_section(elf, ".rodata"), elf_section(elf, ".got"),
      .found = found};
  scan.slots = arena_array(ctx->arena, uint64_t, scan.got ? scan.got->data.size / 8 + 1 : 0);
  add_symbols(&scan, &all);
  add_symbols(&scan, &dynamic);
  add_unwound_functions(&scan);
  vec_sort(&found->starts, compare_addresses);
  scan_relocations(&scan, &dynamic);
  vec_each(section, &elf->sections) scan_section(&scan, section);
  return true;
}
