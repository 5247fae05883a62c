#pragma once

// How many steps take each of 1 ... count to 1. Returns NULL, or CUDA's words for what went wrong.
const char *count_steps(unsigned *steps, unsigned count);

#ifdef __CUDACC__
__device__ unsigned long long next_number(unsigned long long number);
#endif
