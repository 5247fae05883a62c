// What -O makes of a link's one image: several, each with the strategy that suits it.
#pragma once
#include "plan/plan.h"

#define INDIRECT_CALLS_REASON                                                                      \
  "it makes virtual or indirect calls, which whole-program code can slow"

// Adds images that hold the modules of `whole`, for the same architectures.
void plan_split(Context *ctx, Plan *plan, const Image *whole);
// Whether the split depends on symbols that only assembling a module's PTX would show.
bool split_needs_symbols(const Plan *plan);
void choose_optimized_strategy(Context *ctx, const Plan *plan, Image *image);
// NULL if the PTX path can take the module for `arch`, else why not: "has no PTX for sm_80".
const char *ptx_path_obstacle(Arena *arena, const Module *module, Arch arch);
