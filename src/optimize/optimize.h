// PTX in, PTX out: merges the units of several modules, inlines calls between them, and moves
// stack slots to registers.
#pragma once
#include "optimize/ptx.h"

typedef VEC(PtxUnit *) PtxUnits;

// The modules that will be linked with the result, but are not merged into it.
typedef struct Surroundings {
  bool exist;
  bool unknown;  // Some do not show their symbols
  Map mentioned; // Every name that they define or need
  Map defined;   // Those that they define, and not weakly
} Surroundings;

typedef struct Optimized {
  PtxUnit unit;
  size_t inlined, promoted, unrolled; // Calls, stack slots and loops
  Strings left_alone;                 // Functions that were not understood, each with the cause
  const char *needed;                 // A symbol that must come from elsewhere, or NULL
  bool calls_indirectly;
  bool enters_recursion; // A function that is not recursive calls one that is
} Optimized;

// NULL if the unit can be merged, else why not.
const char *ptx_unit_obstacle(Arena *arena, const PtxUnit *unit);
// Takes the units apart. False, with `ptx->problem` set, if they cannot be merged.
bool ptx_optimize(Ptx *ptx, const PtxUnits *units, const Surroundings *surroundings,
                  Optimized *result);
// Adds a .maxnreg directive to a kernel.
void ptx_limit_registers(Ptx *ptx, PtxFunction *kernel, unsigned registers);
// Whether the kernel's source says how many threads or registers it is for.
bool ptx_has_bounds(const PtxFunction *kernel);

// All of the above on any bytes, as one module: the way in for fuzzers. NULL, with `problem` set,
// for text that is not understood.
const char *ptx_optimize_text(Arena *arena, Span text, const char **problem);
