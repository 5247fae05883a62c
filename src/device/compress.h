// How a linked image is compressed: so that every driver for its CUDA version reads it, and never
// less tightly than nvcc would have.
#pragma once
#include "plan/plan.h"

// Sets `repacked` in the entries, one for each of the image's architectures.
bool image_compress(Context *ctx, const Image *image, FatbinEntry *entries);
