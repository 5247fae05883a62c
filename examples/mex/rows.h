#pragma once
#include <stddef.h>

// Returns NULL, or CUDA's words for what went wrong.
const char *sum_rows(const double *lengths, double *sums, size_t rows);

#ifdef __CUDACC__
__global__ void add_squares(unsigned length, unsigned long long *sum);
#endif
