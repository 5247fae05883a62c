// The global symbols that a host linker sees in a file, whatever form the file has.
#pragma once
#include "elf/elf.h"

typedef struct HostSymbol {
  const char *name;
  bool defined, weak, common, hidden, function;
} HostSymbol;

typedef VEC(HostSymbol) HostSymbols;

// Whether GCC's -flto left its intermediate code in the object.
bool elf_has_gcc_lto(const ElfFile *elf);
// `table` is the object's own symbol table. Under -flto that hides the symbols, and GCC's is read.
bool host_symbols_of_object(Context *ctx, const ElfFile *elf, const ElfSymbols *table,
                            HostSymbols *symbols);
bool host_symbols_of_bitcode(Context *ctx, const char *name, Span bytes, HostSymbols *symbols);
// Leaves out old versions of a symbol, and references that ask for a version.
bool host_symbols_of_shared(Context *ctx, const ElfFile *elf, HostSymbols *symbols);

typedef struct DynamicInfo {
  const char *soname, *rpath, *runpath; // Each may be NULL
  Strings needed;
} DynamicInfo;

DynamicInfo elf_dynamic_info(Arena *arena, const ElfFile *elf);
