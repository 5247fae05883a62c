// Where the __constant__ variables of a linked image lie in its constant bank. Sealed parts hold
// these offsets as plain numbers, so they are made for the offsets of one link, at first the plain
// one, and count only if their own link has the same.
#include "whole/private.h"

ConstantBank bank_of(Context *ctx, Span cubin) {
  ConstantBank bank = {0};
  ElfFile elf;
  ElfSymbols symbols = {0};
  if (!cubin.size || !elf_read(ctx, "a cubin", cubin, &elf)) return bank;
  const ElfSection *section = elf_section(&elf, ".nv.constant3");
  if (!section || !section->header.sh_size || !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
    return bank;
  vec_each(symbol, &symbols) {
    if (elf_section_at(&elf, symbol->section) == section)
      map_put(ctx->arena, &bank.offsets, symbol->name,
              map_has(&bank.offsets, symbol->name) ? NULL : &symbol->value);
  }
  return bank;
}

const uint64_t *bank_offset(const ConstantBank *bank, const char *name) {
  return map_get(&bank->offsets, name);
}
