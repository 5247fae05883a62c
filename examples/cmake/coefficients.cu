#include "polynomial.cuh"

__constant__ int coefficients[TERMS];

cudaError_t set_coefficients(const int (&values)[TERMS]) {
  return cudaMemcpyToSymbol(coefficients, values, sizeof values);
}

__device__ int power(int base, int exponent) {
  int result = 1;
  while (exponent--) result *= base;
  return result;
}
