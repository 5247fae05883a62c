// Under -O a compile keeps the PTX that its machine code was made from, in a section that linkers
// drop. It is no part of the module's fatbin, so the driver never sees it, and only -O reads it.
#pragma once
#include "base/digest.h"
#include "elf/elf.h"
#include "format/fatbin.h"

#define KEPT_PTX_SECTION ".cuweld.ptx"

// What the section holds for the module whose fatbin has this digest. `ptx` is a fatbin.
Span kept_ptx_write(Arena *arena, Digest module, Span ptx);
// Leaves `ptx` as it is if the object has none for that module. False after reporting damage.
bool kept_ptx_read(Context *ctx, const ElfFile *elf, Digest module, Fatbin *ptx);
