// Built by g++. Runs an FFT with load and store callbacks, and checks it against a plain DFT.
#include "callbacks.h"

#include <cuda_runtime.h>

#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>

static void check(int status, const char *what) {
  if (!status) return;
  fprintf(stderr, "%s failed with status %d\n", what, status);
  exit(1);
}

static void transform(const std::complex<float> *in, std::complex<float> *out) {
  const size_t bytes = SIZE * sizeof *in;
  cufftComplex *data;
  cufftHandle plan;
  void *load, *store;
  check(cudaMalloc(&data, bytes), "cudaMalloc");
  check(cudaMemcpy(data, in, bytes, cudaMemcpyHostToDevice), "the copy in");
  check(get_callbacks(&load, &store), "get_callbacks");
  check(cufftPlan1d(&plan, SIZE, CUFFT_C2C, 1), "cufftPlan1d");
  check(cufftXtSetCallback(plan, &load, CUFFT_CB_LD_COMPLEX, nullptr), "the load callback");
  check(cufftXtSetCallback(plan, &store, CUFFT_CB_ST_COMPLEX, nullptr), "the store callback");
  check(cufftExecC2C(plan, data, data, CUFFT_FORWARD), "cufftExecC2C");
  check(cudaMemcpy(out, data, bytes, cudaMemcpyDeviceToHost), "the copy out");
  cufftDestroy(plan);
  cudaFree(data);
}

int main() {
  std::complex<float> in[SIZE], out[SIZE];
  for (int i = 0; i < SIZE; i++) in[i] = {std::sin(0.3f * i), std::cos(0.11f * i * i)};
  transform(in, out);

  for (int k = 0; k < SIZE; k++) {
    std::complex<double> sum;
    for (int i = 0; i < SIZE; i++)
      sum += std::complex<double>(in[i] * window(i)) * std::polar(1.0, -2 * M_PI * i * k / SIZE);
    if (std::abs(sum / double(SIZE) - std::complex<double>(out[k])) < 1e-5) continue;
    printf("frequency %d differs from the plain DFT\n", k);
    return 1;
  }
  puts("ok: the FFT with callbacks matches the plain DFT");
}
