// nvcc gives each __device__ function a host function of the same name, which only calls exit:
//
//     unsigned ntohl(unsigned) { int volatile ___ = 1; ::exit(___); }
//
// Without -dc nothing else in the object tells of the device function, so these are known by their
// code.
#pragma once
#include "elf/elf.h"

// `symbols` is the object's symbol table.
bool is_exit_stub(const ElfFile *elf, const ElfSymbols *symbols, const ElfSymbol *function);
// Whether any code or data of the object but such stubs refers to the symbol at `index`.
bool is_used_beside_stubs(const ElfFile *elf, const ElfSymbols *symbols, size_t index);
