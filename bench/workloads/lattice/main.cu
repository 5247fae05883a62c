// Divisions whose operands only the caller knows to be constant, or the same on every trip.
#include "../harness.cuh"
#include "cell.cuh"

__global__ void wander(float *out, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, cell = i;
  Medium medium = {1.0f + i % 13, 0.5f};
  float speed = 0;
  for (int s = 0; s < steps; s++) {
    cell = neighbour(cell, s, 1000);
    speed = damp(speed, medium, 0.1f) + (cell & 3);
  }
  out[i] = speed;
}

int main() {
  const int count = 1 << 21;
  return measure(count, [](float *out) { wander<<<count / 256, 256>>>(out, 200); });
}
