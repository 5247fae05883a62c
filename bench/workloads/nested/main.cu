// A kernel that launches kernels, which needs the device runtime and so a real device link.
#include "../harness.cuh"
#include "orbit.cuh"

constexpr int BANDS = 8, BAND = 1 << 19;

__global__ void orbit(float *out, float imaginary, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Complex z = {0, 0}, c = {-0.5f + 0.6f * i / BAND, imaginary};
  for (int s = 0; s < steps && norm(z) < 4; s++) advance(z, c);
  out[i] = norm(z);
}

__global__ void survey(float *out, int steps) {
  orbit<<<BAND / 256, 256, 0, cudaStreamFireAndForget>>>(out + threadIdx.x * BAND, 0.05f * threadIdx.x, steps);
}

int main() {
  return measure(BANDS * BAND, [](float *out) { survey<<<1, BANDS>>>(out, 1000); });
}
