// A kernel that calls an FFT which exists only as LTO-IR, as cuFFT's device functions do.
#include "../harness.cuh"
#include "transform.cuh"

__global__ void filter(float *out, int passes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float2 data[POINTS];
#pragma unroll
  for (int p = 0; p < POINTS; p++) data[p] = {(i + p * p) % 23 * 0.1f, p * 0.05f};
  for (int pass = 0; pass < passes; pass++) {
    transform(data);
#pragma unroll
    for (int p = 0; p < POINTS; p++) data[p] = {data[p].x * (0.25f - 0.0001f * p), data[p].y * -0.25f};
  }
  float power = 0;
#pragma unroll
  for (int p = 0; p < POINTS; p++) power += data[p].x * data[p].x + data[p].y * data[p].y;
  out[i] = power;
}

int main() {
  const int count = 1 << 20;
  return measure(count, [](float *out) { filter<<<count / 256, 256>>>(out, 40); });
}
