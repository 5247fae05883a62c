// The kernels that a linked file's host code registers, for a file that has lost their device code.
#pragma once
#include "elf/elf.h"

// Adds their mangled names, but for the keys of `known`. Finds them only in an x86-64 or aarch64
// program or shared library.
bool host_registered_kernels(Context *ctx, const ElfFile *elf, const Map *known, Strings *names);
