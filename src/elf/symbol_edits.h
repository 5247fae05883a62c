// Changes the symbol table of an object. Every symbol keeps its index, so the relocations stay.
#pragma once
#include "elf/elf.h"

// `copy` is a copy of the file's bytes. The definition at `index` becomes a reference.
void symbol_undefine(uint8_t *copy, const ElfFile *elf, size_t index);

// A global name for what the symbol at `index` names.
typedef struct NewSymbol {
  const char *name;
  size_t index;
} NewSymbol;

typedef VEC(NewSymbol) NewSymbols;

Span symbols_add_global(Arena *arena, const ElfFile *elf, const NewSymbols *added);
