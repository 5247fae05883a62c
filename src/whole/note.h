// The one note that a link gives of -O. It tells only what the user can act on: calls across files
// that other options would have inlined, and kernels that were held back. `explain` has the rest.
#pragma once
#include "plan/plan.h"

// Also adds the causes of such calls to the images' setbacks. The images must have their code.
void note_shortfalls(Context *ctx, const Images *images);
