#pragma once
#include <cufftXt.h>

const int SIZE = 64;

// The load callback multiplies each sample by this window, and the store callback divides by SIZE.
__host__ __device__ inline float window(size_t index) { return 1.0f + 0.5f * (index % 4); }

// The callbacks' device addresses, for cufftXtSetCallback.
cudaError_t get_callbacks(void **load, void **store);
