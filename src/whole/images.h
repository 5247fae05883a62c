// Builds the images that -O chose a strategy for.
#pragma once
#include "device/backend.h"
#include "device/toolbox.h"

// An image that it cannot build, or that would gain nothing, comes back with no code and the plain
// strategy, and with the reason.
Built build_optimized(Context *ctx, Toolbox *toolbox, const Plan *plan, const HostReach *reach);
