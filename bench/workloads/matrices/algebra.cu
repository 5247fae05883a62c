#include "algebra.cuh"

__device__ void multiply(float *product, const float *matrix, const float *vector, int size) {
  for (int row = 0; row < size; row++) {
    product[row] = 0;
    for (int column = 0; column < size; column++) product[row] += matrix[row * size + column] * vector[column];
  }
}

__device__ void normalise(float *unit, const float *vector, int size) {
  float squares = 0;
  for (int i = 0; i < size; i++) squares += vector[i] * vector[i];
  for (int i = 0; i < size; i++) unit[i] = vector[i] * rsqrtf(squares);
}
