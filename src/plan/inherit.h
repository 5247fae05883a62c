// An image that replaces an old link takes that link's modules, architectures and options. So two
// old links stay two images, unless device code joins them.
#pragma once
#include "plan/plan.h"

// Divides the modules among images, each with its `options` and `arches`.
Images images_by_heritage(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                          const Modules *modules);
