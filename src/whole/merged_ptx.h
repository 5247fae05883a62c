// `cuweld dlink -ptx`: one PTX file for all the modules, as OptiX wants it.
#pragma once
#include "device/backend.h"
#include "device/toolbox.h"

// The plan must have one image. Its `code` is the PTX of its newest architecture.
bool build_merged_ptx(Context *ctx, Toolbox *toolbox, const Plan *plan, Built *built);
