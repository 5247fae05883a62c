// Follows an address through one function, to tell whether anything could be stored through it.
// The summary of a program joins these answers across calls.
#pragma once
#include "optimize/ptx.h"

// An argument of a direct call.
typedef struct PtxPassing {
  const char *callee;
  size_t position;
} PtxPassing;

typedef VEC(PtxPassing) PtxPassings;

// `source` is a variable, which stands for its address, or one of the function's parameters, which
// stands for all that it holds. True if the function only computes with that, loads through it, and
// passes it to other functions, as listed in `passings`.
bool only_loads_through(Arena *arena, const PtxFunction *function, const PtxSymbol *source,
                        PtxPassings *passings);
