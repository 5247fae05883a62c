// Functors that hold references to other functors, from a library of explicit instantiations.
#include "../harness.cuh"
#include "library.cuh"

__global__ void minimise(float *out, Squash<float> squash, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Polynomial<float, 4> polynomial = {{0.1f, -0.5f - i % 31 * 0.01f, 1.0f, 0.1f, 0.2f}};
  out[i] = descend(Model{squash, polynomial}, i % 17 * 0.1f, steps);
}

int main() {
  const int count = 1 << 21;
  return measure(count, [](float *out) { minimise<<<count / 256, 256>>>(out, {0.5f, false}, 200); });
}
