// Several units as one.
#pragma once
#include "optimize/ptx.h"

typedef VEC(PtxUnit *) PtxUnits;

// The modules that will be linked with the result, but are not merged into it.
typedef struct Surroundings {
  bool exist;
  bool unknown;  // Some do not show their symbols
  Map mentioned; // Every name that they define or need
  Map defined;   // Those that they define, and not weakly
  Map borrowed;  // Those whose definitions are only lent to the units: they come out as .extern
  Map constants; // Names of the units' variables that nothing in the program changes
  // Asks for less: a recursion gets no calling convention of its own, for which its kernel may pay.
  bool keeps_convention;
  // Asks for less still: a function that may run in or below a recursion is left as it is.
  bool spares_recursion;
} Surroundings;

typedef struct Optimized {
  PtxUnit unit;
  size_t inlined, promoted, unrolled; // Calls, stack slots and loops
  size_t folded;                      // Loads from constant tables
  size_t narrowed;    // Functions that stay calls, and were told where their arguments point
  Strings left_alone; // Functions that were not understood, each with the cause
  const char *needed; // A symbol that must come from elsewhere, or NULL
  bool calls_indirectly;
  bool has_recursion;
} Optimized;

typedef struct Program {
  Ptx *ptx;
  const Surroundings *surroundings;
  PtxUnit header;     // With the files and debug sections as its items
  PtxSymbols symbols; // Functions and variables. Each one's `index` is its place here
  Map names;
  size_t renamed;
} Program;

// NULL if the unit can be merged, else why not.
const char *ptx_unit_obstacle(Arena *arena, const PtxUnit *unit);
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
