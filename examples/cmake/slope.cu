#include "polynomial.cuh"

__global__ void find_slopes(int *slopes) {
  int x = threadIdx.x, sum = 0;
  for (int i = 1; i < TERMS; i++) sum += i * coefficients[i] * power(x, i - 1);
  slopes[x] = sum;
}

void launch_slopes(int *slopes, int count) { find_slopes<<<1, count>>>(slopes); }
