#include "cell.cuh"

__device__ int neighbour(int cell, int step, int width) {
  return (cell / width + step) % width * width + (cell + step) % width;
}

__device__ float damp(float speed, const Medium &medium, float dt) {
  return speed * (1 - dt * sqrtf(medium.viscosity / medium.density));
}
