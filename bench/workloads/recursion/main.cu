// A function that calls itself, and small ones in another file.
#include "../harness.cuh"
#include "curve.cuh"

__global__ void integrate(float *out, int depth) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Curve curve = {0.3f + i / 32 % 64 * 0.005f, 4.0f + i % 32 * 0.01f};
  out[i] = refine(curve, {0, 1, height(curve, 0), height(curve, 1)}, depth);
}

int main() {
  const int count = 1 << 20;
  check(cudaDeviceSetLimit(cudaLimitStackSize, 2048), "stack size");
  return measure(count, [](float *out) { integrate<<<count / 256, 256>>>(out, 6); });
}
