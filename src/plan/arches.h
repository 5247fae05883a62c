// Which architectures an image is linked for.
#pragma once
#include "plan/plan.h"

// Every architecture that the inputs were built for and that all the image's modules can serve.
bool choose_arches(Context *ctx, const Plan *plan, Image *image);
bool module_serves(const Module *module, Arch arch);
// Whether one image could hold all of these.
bool modules_have_common_arch(Arena *arena, const Plan *plan, const Modules *modules);
