// A C-style library that takes a function and a context.
#include "../harness.cuh"
#include "rule.cuh"

struct Bell { float centre, sharpness; };

static __device__ float bell(float x, const void *context) {
  const Bell &shape = *static_cast<const Bell *>(context);
  return __expf(-shape.sharpness * (x - shape.centre) * (x - shape.centre));
}

__global__ void weigh(float *out, int intervals) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Bell shape = {i % 101 * 0.01f, 1.0f + i % 7};
  out[i] = midpoint_rule(bell, &shape, intervals);
}

int main() {
  const int count = 1 << 21;
  return measure(count, [](float *out) { weigh<<<count / 256, 256>>>(out, 500); });
}
