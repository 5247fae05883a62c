// Host code reaches its data by 32-bit distances, and linkers put device code between the two. So a
// file with about 2 GB of it links only if the device code is moved out of the way. Only full
// pointers lead to it, so it may lie anywhere.
#pragma once
#include "link/taken.h"

// The options that do so, if the sizes call for it. Warns where it cannot be arranged. NULL after
// an error.
const LineEdits *place_large_code(const Selection *selection);
