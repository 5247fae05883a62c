// The back end that runs NVIDIA's programs: nvlink, and ptxas for code that is only PTX.
#pragma once
#include "device/backend.h"
#include "device/toolbox.h"

typedef struct Tools {
  Backend backend;
  Toolbox toolbox;
} Tools;

Tools tools_open(Context *ctx, const LinkOptions *options);
// Builds those of `built`'s images that have no code yet.
bool link_plainly(Context *ctx, Toolbox *toolbox, const Plan *plan, Built *built);
void trace_images(Context *ctx, const Images *images); // For -v
