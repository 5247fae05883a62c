// An image has one linked program for each architecture, and each file keeps its own. So a program
// holds the modules that serve its architecture, less the kernels that need one of the others. The
// CUDA runtime fails only the launch of a kernel that is missing, as it does in nvcc's images.
#pragma once
#include "plan/plan.h"

// The image's architectures, less those on which the lack of a module would leave no kernel.
Arches arches_with_kernels(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                           const Image *image);
// The image with its `gaps`. A note says which kernels lose an architecture that their file has.
Image with_gaps(Context *ctx, const PlanRequest *request, Image image);
// The title of a kernel or variable that host code uses, and that has none of the image's
// architectures, with its file. Or NULL.
const char *find_stranded(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                          const Image *image);
// Adds the code whose symbols would show more gaps.
void want_symbols_of_gaps(Arena *arena, const PlanRequest *request, const Image *image,
                          Unreads *unread);
// Whether a module with these symbols defines a kernel, as it may if they are NULL.
bool may_have_kernels(const Cubin *symbols);
