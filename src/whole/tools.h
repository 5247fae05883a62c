// The `whole` room does -O's work on a link. It gives each kernel the code that it would have had
// without -dc. It runs the plain link, sums up the whole program, cuts it into parts for the room
// `optimize` and for ptxas, links those, and holds the result to the plain link's launches.
// rounds.c has the one loop, and docs/optimize.md the design.
#pragma once
#include "device/tools.h"

// The back end of the command: NVIDIA's programs, with this room ahead of them under -O.
Tools optimizing_tools_open(Context *ctx, const LinkOptions *options);
