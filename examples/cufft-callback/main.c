// A cuFFT load callback written as a string. It needs only the shared cuFFT and a C compiler.
//
//   cuda="-I$CUDA_HOME/include -L$CUDA_HOME/lib64"
//   cc main.c $(pkg-config --cflags --libs cuweld) $cuda -lcufft -lcudart -lm -o app
//   ./app [ARCH]
#include "../dft.h"

#include <cuda_runtime_api.h>
#include <cufftXt.h>
#include <cuweld.h>

enum { SIZE = 256 };

static const char source[] =
    "__device__ float2 ramp(void *input, unsigned long long i, void *, void *) {\n"
    "  float2 value = static_cast<float2 *>(input)[i];\n"
    "  float weight = float(i) / SIZE;\n"
    "  return {weight * value.x, weight * value.y};\n"
    "}\n";

static cufftResult transform(const void *ltoir, size_t ltoir_size, float *signal) {
  cufftHandle plan = 0;
  size_t workspace = 0, bytes = SIZE * sizeof(cufftComplex);
  void *device = NULL;
  cudaMalloc(&device, bytes);
  cudaMemcpy(device, signal, bytes, cudaMemcpyHostToDevice);
  cufftResult result = cufftCreate(&plan);
  if (!result)
    result = cufftXtSetJITCallback(plan, "ramp", ltoir, ltoir_size, CUFFT_CB_LD_COMPLEX, NULL);
  if (!result) result = cufftMakePlan1d(plan, SIZE, CUFFT_C2C, 1, &workspace);
  if (!result) result = cufftExecC2C(plan, device, device, CUFFT_FORWARD);
  cudaMemcpy(signal, device, bytes, cudaMemcpyDeviceToHost);
  cufftDestroy(plan);
  cudaFree(device);
  return result;
}

static int check(const void *ltoir, size_t ltoir_size) {
  float signal[2 * SIZE];
  double ramped[2 * SIZE], wanted[2 * SIZE], got[2 * SIZE];
  for (int i = 0; i < 2 * SIZE; i++) {
    signal[i] = (float)sample((size_t)i);
    ramped[i] = signal[i] * floor(i / 2.0) / SIZE;
  }
  dft(ramped, wanted, SIZE, -1);
  cufftResult result = transform(ltoir, ltoir_size, signal);
  if (result) return printf("cuFFT's error %d\n", result), 1;
  for (int i = 0; i < 2 * SIZE; i++) got[i] = signal[i];
  return verdict("FFT with a callback", relative_error(got, wanted, 2 * (size_t)SIZE), 1e-6);
}

int main(int argc, char **argv) {
  cuweld_options options = {sizeof options, .arch = argc > 1 ? argv[1] : NULL};
  char define[32];
  snprintf(define, sizeof define, "-DSIZE=%d", SIZE);
  const void *ltoir = NULL;
  size_t size = 0;
  cuweld_link *link = cuweld_link_create(&options);
  cuweld_link_add_source(link, "ramp.cu", source, (const char *[]){define, NULL});
  int status = cuweld_link_ltoir(link, NULL, &ltoir, &size) != CUWELD_OK;
  if (!status) printf("the callback is %zu bytes of LTO-IR\n", size);
  if (!status) status = check(ltoir, size);
  fputs(cuweld_link_log(link), stderr);
  cuweld_link_free(link);
  return status;
}
