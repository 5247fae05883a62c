// CUB, and Thrust on top of it, ask at run time which virtual architecture their image has, and
// launch the kernels that they tuned for that one. nvlink gives an image the lowest of its
// modules'. So beside older code they ask for kernels that were never compiled: "invalid device
// function".
#pragma once
#include "plan/plan.h"

// Whether the module holds the kernel that CUB asks about, as any that includes its headers does.
bool module_includes_cub(const Module *module);
bool module_launches_cub(const Module *module);
// The image's virtual architecture for each of its real ones, in words: "80, 90".
const char *image_virtual_arches(Context *ctx, const Image *image);
// Whether an image would have another virtual architecture than CUB code in it was compiled for.
bool misleads_cub(Context *ctx, const Image *image);
// An error where a shared library's code is involved, since only cuweld joins that. Else a warning.
void report_misled_cub(Context *ctx, const Image *image, const Sharing *sharing);
