// One run of LTO has one set of options, so modules that were compiled with others stay out of it.
#pragma once
#include "plan/plan.h"

// Why one run of LTO would not give each of the modules that have LTO-IR what its own machine code
// has, or NULL.
const char *lto_obstacle(Arena *arena, const Modules *modules);
// The image with its `lto` and `apart` set.
Image with_lto_options(Context *ctx, const PlanRequest *request, Image image);
