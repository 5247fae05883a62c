// The back end of the command: NVIDIA's programs, with this room ahead of them under -O.
#pragma once
#include "device/tools.h"

Tools optimizing_tools_open(Context *ctx, const LinkOptions *options);
