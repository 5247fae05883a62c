// Functions in another file step an object where it lies, in global memory.
#include "../harness.cuh"
#include "body.cuh"

__global__ void orbit(float *out, Body *bodies, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Body &body = bodies[i];
  body = {1.0f, i % 59 * 0.01f, 0.0f, 0.5f};
  for (int s = 0; s < steps; s++) {
    kick(body, 0.01f);
    drift(body, 0.01f);
  }
  out[i] = body.x * body.x + body.y * body.y;
}

int main() {
  const int count = 1 << 21;
  Body *bodies;
  check(cudaMalloc(&bodies, count * sizeof *bodies), "cudaMalloc");
  return measure(count, [=](float *out) { orbit<<<count / 256, 256>>>(out, bodies, 200); });
}
