// Modules that nothing joins can go into separate images. -O does that so that each gets the
// strategy that suits it, and any link does it to keep older code away from CUB.
#pragma once
#include "plan/plan.h"

// Images that hold the modules of `whole`, each for those of its architectures that it has code
// for.
Images split_image(Context *ctx, const PlanRequest *request, const Image *whole);
// Whether the split depends on symbols that only assembling a module's PTX would show.
bool split_needs_symbols(const PlanRequest *request);
