// Which functions are improved, and in what order. improve.h has the passes over one of them.
#pragma once
#include "optimize/inline.h"

// `order` is that of program_order, and is kept up to date. `arena` must outlive it.
void improve_functions(Inliner *inliner, Arena *arena, PtxSymbols *order, Optimized *result);
