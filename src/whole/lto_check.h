// Where -O chooses LTO for modules that have machine code too, a launch that works after the link
// of that code must still work. NVIDIA's LTO can be held back only as a whole.
#pragma once
#include "device/toolbox.h"
#include "plan/plan.h"

// Gives the image a register limit, or the plain strategy, if a kernel would need more under LTO.
// Each change is told in its setbacks. False if nvlink could not be run.
bool restrain_lto(Context *ctx, Toolbox *toolbox, const Plan *plan, Image *image);
