// Which architectures an image is linked for.
#pragma once
#include "plan/plan.h"

// Every architecture that the inputs were built for and that all the image's modules can serve.
// Reports an error if there is none, or if one that was asked for is not among them.
Arches choose_arches(Context *ctx, const PlanRequest *request, const Modules *modules);
bool module_serves(const Module *module, Arch arch);
// Those of `wanted` that one image of these modules can have.
Arches arches_served(Arena *arena, const PlanRequest *request, const Modules *modules,
                     const Arches *wanted);
