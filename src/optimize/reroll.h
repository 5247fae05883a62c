// nvcc unrolls a loop whose body is a few calls. Once those are inlined the body is large, and its
// copies cost only time in ptxas and room in the instruction cache.
#pragma once
#include "optimize/inline.h"

// Drops the main loop (see remainder.h) where inlining will make the body large. True if it did.
bool reroll_loops(const Inliner *inliner, Work *work);
