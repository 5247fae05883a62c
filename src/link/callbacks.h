// A callback given to cufftXtSetCallback is a device function that cuFFT's kernels call by its
// address. That works only inside one image, and so only with the static cuFFT and -dc.
#pragma once
#include "link/host.h"

void warn_of_dead_callbacks(const HostLink *host, const Libraries *libraries);
