// A cuFFT callback forces -dc on its file and a plain link with cuFFT. The kernel that is timed has
// nothing to do with it. With ALONE defined, this is that kernel in a file of its own.
#include "../harness.cuh"

constexpr int TAPS = 20;

__device__ __noinline__ float soften(float sample, float knee) {
  return sample > knee ? knee + (sample - knee) / (1 + sample - knee) : sample;
}

__global__ void compress(float *out, int passes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float tap[TAPS], sum = 0;
#pragma unroll
  for (int t = 0; t < TAPS; t++) tap[t] = 0.5f + i % 53 * 0.02f + 0.1f * t;
  for (int p = 0; p < passes; p++) {
#pragma unroll
    for (int t = 0; t < TAPS; t++) tap[t] = 0.6f * tap[t] + 0.4f * soften(tap[(t + 3) % TAPS], 1.0f);
  }
#pragma unroll
  for (int t = 0; t < TAPS; t++) sum += tap[t];
  out[i] = sum;
}

#ifdef ALONE
static bool transform_is_right() { return true; }
#else
#include <cufftXt.h>

__device__ cufftComplex load_constant(void *, size_t, void *, void *) { return {2, 0}; }
__device__ cufftCallbackLoadC loader = load_constant;

static bool transform_is_right() {
  const int size = 256;
  cufftComplex *data, first = {};
  void *callback;
  cufftHandle plan;
  check(cudaMalloc(&data, size * sizeof *data), "cudaMalloc");
  check(cudaMemcpyFromSymbol(&callback, loader, sizeof callback), "callback");
  if (cufftPlan1d(&plan, size, CUFFT_C2C, 1) ||
      cufftXtSetCallback(plan, &callback, CUFFT_CB_LD_COMPLEX, nullptr) ||
      cufftExecC2C(plan, data, data, CUFFT_FORWARD))
    return false;
  check(cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost), "transform");
  return first.x == 2 * size;
}
#endif

int main() {
  const int count = 1 << 21;
  if (!transform_is_right()) return fputs("the callback did not run\n", stderr), 1;
  return measure(count, [](float *out) { compress<<<count / 256, 256>>>(out, 20); });
}
