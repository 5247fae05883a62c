// Several units as one.
#pragma once
#include "optimize/optimize.h"

typedef struct Program {
  Ptx *ptx;
  const Surroundings *surroundings;
  PtxUnit header;     // With the files and debug sections as its items
  PtxSymbols symbols; // Functions and variables. Each one's `index` is its place here
  Map names;
  size_t renamed;
} Program;

bool program_merge(Program *program, const PtxUnits *units);
// Adds a private function or variable, renaming it if its name is taken.
void program_add_private(Program *program, PtxSymbol *symbol);
// The functions and variables that a symbol's code or value names, repeats included.
PtxSymbols symbol_references(Arena *arena, const PtxSymbol *symbol);
// What the host or the surroundings can reach, each symbol after those that it names, but for
// cycles.
PtxSymbols program_order(const Program *program, Arena *arena);
// Lays out the symbols of `order` as a unit.
void program_emit(const Program *program, const PtxSymbols *order, Optimized *result);
