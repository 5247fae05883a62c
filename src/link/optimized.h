// Builds the images that -O chose a strategy for. It is an attempt: an image that it cannot build
// is left to the plain link, with the reason among its setbacks.
#pragma once
#include "link/nvlink.h"
#include "plan/plan.h"

// Sets the fatbin of each image that it builds. False only if the job was interrupted.
bool build_optimized_images(Toolbox *toolbox, Plan *plan, NvlinkFindings *findings);
// Once the link is known to succeed: a note for each thing that held -O back.
void note_setbacks(Context *ctx, const Plan *plan);
