#include "problem.h"

extern "C" __device__ void gemm(double *alpha, double *a, double *b, double *beta, double *c);
extern "C" __device__ void cholesky(double *a, int *failed_at);

__global__ void refactor(double *matrix) {
  __shared__ __align__(16) double factor[ORDER * ORDER], product[ORDER * ORDER];
  __shared__ int failed_at;
  for (int i = threadIdx.x; i < ORDER * ORDER; i += THREADS) factor[i] = matrix[i], product[i] = 0;
  __syncthreads();
  double one = 1, zero = 0;
  gemm(&one, factor, factor, &zero, product);
  __syncthreads();
  cholesky(product, &failed_at);
  __syncthreads();
  for (int i = threadIdx.x; i < ORDER * ORDER; i += THREADS)
    matrix[i] = failed_at || i % ORDER < i / ORDER ? 0 : product[i];
}
