// The `optimize` room turns PTX into faster PTX. nvcc -dc compiles each file alone, so a call to
// another file stays a call, and whatever is passed to it by address stays in memory. This room
// merges the PTX of several modules, inlines those calls, and moves such objects to registers.
// ptxas does the rest. docs/design.md describes the passes.
#pragma once
#include "optimize/program.h"

// Takes the units apart. False, with `ptx->problem` set, if they cannot be merged.
bool ptx_optimize(Ptx *ptx, const PtxUnits *units, const Surroundings *surroundings,
                  Optimized *result);

// All of the above on any bytes, as one module: the way in for fuzzers. NULL, with `problem` set,
// for text that is not understood.
const char *ptx_optimize_text(Arena *arena, Span text, const char **problem);
