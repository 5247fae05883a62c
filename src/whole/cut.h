// Cutting a target into parts. A module that has a part gives up its machine code, so its parts
// together define all of it that anything still needs.
#pragma once
#include "whole/part.h"

// The parts that may become faster. Adds to `remarks`, by a kernel's name, why it cannot be sure of
// whole-program code.
PartList cut_promising_parts(Arena *arena, const ProgramSummary *summary, const Bank *bank,
                             Map *remarks);
// The plain parts that make up the rest, given the promising parts that have gained.
PartList cut_plain_parts(Arena *arena, const ProgramSummary *summary, const PartList *gainers);
