// A link that is only partly LTO cannot inline a large library of LTO-IR, and may take minutes.
#pragma once
#include "plan/plan.h"

// Warns if the image has such a library beside modules that are outside its run of LTO. The warning
// is marked to be shown before the link starts.
void warn_of_partial_lto(Context *ctx, const Image *image);
