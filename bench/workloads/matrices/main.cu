// Power iteration with a general library: only the caller knows that the arrays are small.
#include "../harness.cuh"
#include "algebra.cuh"

constexpr int SIZE = 5;

__global__ void dominant(float *out, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float matrix[SIZE * SIZE], vector[SIZE], product[SIZE];
  for (int at = 0; at < SIZE * SIZE; at++) matrix[at] = 1 + (i + at * at) % 13 * 0.1f;
  for (float &element : vector) element = 1;
  for (int s = 0; s < steps; s++) {
    multiply(product, matrix, vector, SIZE);
    normalise(vector, product, SIZE);
  }
  out[i] = vector[0] + vector[SIZE - 1];
}

int main() {
  const int count = 1 << 21;
  return measure(count, [](float *out) { dominant<<<count / 256, 256>>>(out, 100); });
}
