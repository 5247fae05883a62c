#pragma once
#include <stddef.h>

// Returns NULL on success, and otherwise CUDA's error message.
const char *sum_rows(const double *lengths, double *sums, size_t rows);

#ifdef __CUDACC__
__global__ void add_squares(unsigned length, unsigned long long *sum);
#endif
