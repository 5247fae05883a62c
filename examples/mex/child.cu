#include "rows.h"

__global__ void add_squares(unsigned length, unsigned long long *sum) {
  unsigned long long n = blockIdx.x * blockDim.x + threadIdx.x + 1;
  if (n <= length) atomicAdd(sum, n * n);
}
