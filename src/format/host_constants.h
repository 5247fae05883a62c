// Which device variables were declared const. Neither PTX nor a cubin says so, but each variable
// outside a function has a counterpart of its name in the host object, and the host's compiler
// puts that of a const one in a read-only section.
#pragma once
#include "format/cubin.h"

// The names of an object's read-only variables. None for the output of ld -r, in which one name
// may mean several.
Strings host_read_only_names(Arena *arena, const ElfFile *elf, const ElfSymbols *symbols);

// Adds the device name of each variable of `cubin` that is among `read_only`. It leaves out those
// that one of nvcc's `patterns` shows host code to refer to, since cudaMemcpyToSymbol writes to a
// const variable as readily as to any other.
void add_const_variables(Arena *arena, const Cubin *cubin, const Strings *read_only,
                         const Strings *patterns, Map *names);
