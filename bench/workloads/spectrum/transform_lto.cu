#include "transform.cuh"

// An FFT by Stockham's method, in radix 2.
__device__ void transform(float2 *data) {
#pragma unroll
  for (int stage = 0; stage < 4; stage++) {
    const int run = 1 << stage;
    float2 next[POINTS];
#pragma unroll
    for (int j = 0; j < POINTS / 2; j++) {
      const int k = j % run;
      float c = __cosf(-3.14159265f * k / run), s = __sinf(-3.14159265f * k / run);
      float2 a = data[j], b = data[j + POINTS / 2], turned = {b.x * c - b.y * s, b.x * s + b.y * c};
      next[2 * j - k] = {a.x + turned.x, a.y + turned.y};
      next[2 * j - k + run] = {a.x - turned.x, a.y - turned.y};
    }
#pragma unroll
    for (int j = 0; j < POINTS; j++) data[j] = next[j];
  }
}
