// A callback given to cufftXtSetCallback is a device function that cuFFT's kernels call by its
// address. That works only inside one image, and so only with the static cuFFT and -dc.
#pragma once
#include "link/taken.h"

// `has_libraries`: a shared library that cuweld linked is on the line, and may hold the callback.
void warn_of_dead_callbacks(const Selection *selection, bool has_libraries);
