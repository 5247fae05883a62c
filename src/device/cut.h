// Cutting a target into parts. A module that has a part gives up its machine code, so its parts
// together define all of it that anything still needs.
#pragma once
#include "device/part.h"

// Whether one whole program would be faster than linked parts, and would not cost much more time.
bool suits_whole_program(const PtxCatalog *catalog);
// The parts into which something may be inlined.
PartList cut_promising_parts(Arena *arena, const PtxCatalog *catalog);
// The plain parts that make up the rest, given the promising parts that have gained.
PartList cut_plain_parts(Arena *arena, const PtxCatalog *catalog, const PartList *gainers);
