// An inverse double-precision FFT whose size comes from the command line, built at run time.
//
//   cuda="-I$CUDA_HOME/include -L$CUDA_HOME/lib64"
//   cc main.c $(pkg-config --cflags --libs cuweld) $cuda -lcudart -lm -o app
//   ./app 360          # On the current GPU
//   ./app 360 sm_90    # For that architecture. With no GPU, this still fills the cache
#include "../dft.h"

#include <cuda_runtime_api.h>
#include <cuweld.h>
#include <stdlib.h>

static const char source[] =
    "#include \"cuweld_fft.cuh\"\n"
    "__global__ void __launch_bounds__(inverse_threads_per_fft) transform(double2 *signal) {\n"
    "  extern __shared__ __align__(16) char shared[];\n"
    "  double2 data[inverse_storage_size];\n"
    "  for (int i = 0; i < inverse_elements_per_thread; i++)\n"
    "    data[i] = signal[threadIdx.x + i * inverse_threads_per_fft];\n"
    "  inverse(data, shared);\n"
    "  for (int i = 0; i < inverse_elements_per_thread; i++)\n"
    "    signal[threadIdx.x + i * inverse_threads_per_fft] = data[i];\n"
    "}\n";

static const cuweld_fft_info *build(cuweld_link *link, unsigned size) {
  cuweld_fft fft = {sizeof fft,
                    .size = size,
                    .direction = CUWELD_FFT_INVERSE,
                    .precision = CUWELD_FFT_F64,
                    .ffts_per_block = 1,
                    .name = "inverse"};
  const cuweld_fft_info *info = NULL;
  cuweld_link_add_fft(link, &fft, &info);
  cuweld_link_add_source(link, "transform.cu", source, NULL);
  if (cuweld_link_finish(link) != CUWELD_OK) return NULL;
  printf("%s: %u threads, %zu bytes of shared memory\n",
         cuweld_link_was_cached(link) ? "from the cache" : "compiled", info->block[0],
         info->shared_bytes);
  return info;
}

static int run(cuweld_link *link, const cuweld_fft_info *info, size_t size) {
  size_t bytes = 2 * size * sizeof(double);
  double *signal = calloc(2, bytes), *wanted = signal + 2 * size;
  if (!signal) return 1;
  for (size_t i = 0; i < 2 * size; i++) signal[i] = sample(i);
  dft(signal, wanted, size, +1);

  void *device = NULL, *arguments[] = {(void *)&device};
  const unsigned grid[] = {1, 1, 1};
  cudaMalloc(&device, bytes);
  cudaMemcpy(device, signal, bytes, cudaMemcpyHostToDevice);
  int failed = cuweld_link_launch(link, "transform", grid, info->block, info->shared_bytes, NULL,
                                  arguments) != CUWELD_OK;
  cudaMemcpy(signal, device, bytes, cudaMemcpyDeviceToHost);
  cudaFree(device);
  failed = failed || verdict("inverse FFT", relative_error(signal, wanted, 2 * size), 1e-13);
  free(signal);
  return failed;
}

int main(int argc, char **argv) {
  unsigned size = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
  if (!size) return fputs("usage: app SIZE [ARCH]\n", stderr), 2;
  cuweld_link *link =
      cuweld_link_create(&(cuweld_options){sizeof(cuweld_options), .arch = argv[2]});
  const cuweld_fft_info *info = build(link, size);
  int status = info ? run(link, info, size) : 1;
  fputs(cuweld_link_log(link), stderr);
  cuweld_link_free(link);
  return status;
}
