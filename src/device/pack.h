// An image's cubins, checked and put into one fatbin.
#pragma once
#include "plan/plan.h"

// Sets the fatbin of an image that has its `code`. An error if that lacks one of the kernels.
bool image_pack(Context *ctx, const Plan *plan, Image *image);
