// The back end that runs NVIDIA's programs: nvlink, and ptxas for what -O has optimised.
#pragma once
#include "device/backend.h"
#include "device/toolbox.h"

typedef struct Tools {
  Backend backend;
  Toolbox toolbox;
} Tools;

Tools tools_open(Context *ctx, const LinkOptions *options);
