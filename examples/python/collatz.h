#pragma once

// Counts the steps of the Collatz sequence that take each of 1 ... count to 1. Returns NULL on
// success, and otherwise CUDA's error message.
const char *count_steps(unsigned *steps, unsigned count);

#ifdef __CUDACC__
__device__ unsigned long long next_number(unsigned long long number);
#endif
