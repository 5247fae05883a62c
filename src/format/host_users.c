// To the host a kernel is a stub function of the same name, and a launch needs the stub's address.
// A linked file has no relocations for its code, so this looks for the instructions that load or
// call that address.
#include "format/host_traces.h"

#include <stdlib.h>
#include <string.h>

typedef struct Target {
  uint64_t address; // Of the stub, or of a slot of the GOT that holds it
  const char *kernel;
} Target;

typedef struct Search {
  Arena *arena;
  const ElfFile *elf;
  ElfSymbols symbols, dynamic;
  VEC(Target) targets;
  Map *kernels;
} Search;

static int compare_targets(const void *left, const void *right) {
  const Target *a = left, *b = right;
  return (a->address > b->address) - (a->address < b->address);
}

static const char *kernel_at(const Search *search, uint64_t address) {
  const Target *target = bsearch(&(Target){address, NULL}, search->targets.items,
                                 search->targets.count, sizeof(Target), compare_targets);
  return target ? target->kernel : NULL;
}

static const char *symbol_around(const Search *search, uint64_t address) {
  vec_each(symbol, &search->symbols) {
    if ((symbol->type == STT_FUNC || symbol->type == STT_OBJECT) && symbol->section &&
        address - symbol->value < symbol->size)
      return symbol->name;
  }
  return NULL;
}

static bool is_made_by_nvcc(const char *user, const char *kernel) {
  const char *part = str_after(user, kernel); // GCC splits off KERNEL.cold
  return (part && (!*part || *part == '.')) || strstr(user, "__device_stub_") ||
         strstr(user, "__nv_cudaEntityRegisterCallback") || strstr(user, "__cudaRegisterAll");
}

static void note_use(const Search *search, const char *kernel, uint64_t place) {
  if (!kernel || map_get(search->kernels, kernel)) return;
  const char *user = symbol_around(search, place);
  if (user && !is_made_by_nvcc(user, kernel))
    map_put(search->arena, search->kernels, kernel, (void *)user);
}

static const char *kernel_of_symbol(const Search *search, const Elf64_Rela *relocation) {
  uint64_t index = ELF64_R_SYM(relocation->r_info);
  const char *name = index < search->dynamic.count ? search->dynamic.items[index].name : "";
  return map_has(search->kernels, name) ? name : NULL;
}

static void search_relocations(Search *search, const ElfSection *section) {
  for (size_t i = 0; i < elf_relocation_count(section); i++) {
    Elf64_Rela relocation = elf_relocation(section, i);
    uint64_t type = ELF64_R_TYPE(relocation.r_info);
    const char *kernel = type == R_X86_64_RELATIVE
                             ? kernel_at(search, (uint64_t)relocation.r_addend)
                             : kernel_of_symbol(search, &relocation);
    note_use(search, kernel, relocation.r_offset);
    if (!kernel || type != R_X86_64_GLOB_DAT) continue;
    vec_push(search->arena, &search->targets, (Target){relocation.r_offset, kernel});
    vec_sort(&search->targets, compare_targets);
  }
}

// The address that the four bytes at `operand`, which lie at `place`, stand for; or 0.
static uint64_t operand_address(const uint8_t *operand, uint64_t place, bool fixed) {
  int32_t value = 0;
  memcpy(&value, operand, sizeof value);
  bool calls = operand[-1] == 0xe8 || operand[-1] == 0xe9;
  bool loads = (operand[-2] == 0x8d || operand[-2] == 0x8b) && (operand[-1] & 0xc7) == 5;
  if (calls || loads) return place + sizeof value + (uint64_t)(int64_t)value;
  return fixed ? (uint32_t)value : 0;
}

static void search_section(const Search *search, const ElfSection *section) {
  bool code = section->header.sh_flags & SHF_EXECINSTR;
  bool fixed = search->elf->header.e_type == ET_EXEC;
  uint64_t start = section->header.sh_addr;
  for (size_t at = 2; code && at + sizeof(int32_t) <= section->data.size; at++) {
    uint64_t address = operand_address(section->data.data + at, start + at, fixed);
    if (address) note_use(search, kernel_at(search, address), start + at);
  }
  if (code || !fixed ||
      (!str_starts(section->name, ".data") && !str_equal(section->name, ".rodata")))
    return;
  for (Reader words = reader_at(section->data, 0); reader_left(&words) >= sizeof(uint64_t);) {
    uint64_t place = start + words.offset;
    note_use(search, kernel_at(search, read_u64(&words)), place);
  }
}

bool host_kernel_users(Context *ctx, const ElfFile *elf, Map *kernels) {
  if (elf->header.e_machine != EM_X86_64 || elf->header.e_type == ET_REL) return true;
  Search search = {ctx->arena, elf, .kernels = kernels};
  if (!elf_symbols(ctx, elf, SHT_SYMTAB, &search.symbols) ||
      !elf_symbols(ctx, elf, SHT_DYNSYM, &search.dynamic))
    return false;
  vec_each(symbol, &search.symbols) {
    if (symbol->type == STT_FUNC && symbol->section && map_has(kernels, symbol->name))
      vec_push(ctx->arena, &search.targets, (Target){symbol->value, symbol->name});
  }
  if (!search.targets.count) return true;
  vec_sort(&search.targets, compare_targets);
  const ElfSection *relocations = elf_section(elf, ".rela.dyn");
  if (relocations) search_relocations(&search, relocations);
  vec_each(section, &elf->sections) search_section(&search, section);
  return true;
}
