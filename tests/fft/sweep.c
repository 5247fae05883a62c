// sweep SIZE...: builds each size in both directions and precisions, all in one link, and checks
// each against a plain DFT if there is a GPU. A size that ends in 't' is one thread's FFT, and
// 128e8 has 8 elements a thread.
#include "../../examples/dft.h"

#include <cuda_runtime_api.h>
#include <cuweld.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CASES = 256, BLOCKS = 2 };

typedef struct Case {
  cuweld_fft fft;
  const cuweld_fft_info *info;
} Case;

static const char macro[] =
    "#include \"cuweld_fft.cuh\"\n"
    "#define KERNEL(F, T) \\\n"
    "__global__ void __launch_bounds__(F##_threads_per_fft * F##_ffts_per_block) \\\n"
    "run_##F(double2 *all) { \\\n"
    "  extern __shared__ __align__(16) char shared[]; \\\n"
    "  double2 *at = all + (blockIdx.x * blockDim.y + threadIdx.y) * F##_size + threadIdx.x; \\\n"
    "  T##2 data[F##_storage_size]; \\\n"
    "  for (int i = 0; i < F##_elements_per_thread; i++) \\\n"
    "    data[i] = {T(at[i * blockDim.x].x), T(at[i * blockDim.x].y)}; \\\n"
    "  F(data, shared); \\\n"
    "  for (int i = 0; i < F##_elements_per_thread; i++) \\\n"
    "    at[i * blockDim.x] = {data[i].x, data[i].y}; \\\n"
    "}\n";

static double worst_error(const Case *each, const double *in, const double *got, size_t ffts) {
  size_t size = each->fft.size;
  double *wanted = calloc(2 * size, sizeof(double)), worst = 0;
  if (!wanted) abort();
  for (size_t at = 0; at < ffts; at += ffts - 1) {
    dft(in + 2 * size * at, wanted, size, each->fft.direction == CUWELD_FFT_FORWARD ? -1 : 1);
    double error = relative_error(got + 2 * size * at, wanted, 2 * size);
    if (!(error <= worst)) worst = error;
  }
  free(wanted);
  return worst;
}

static int run(cuweld_link *link, const Case *each) {
  size_t ffts = (size_t)BLOCKS * each->info->block[1], count = 2 * ffts * each->fft.size;
  double *in = calloc(2 * count, sizeof(double)), *got = in + count;
  if (!in) abort();
  for (size_t i = 0; i < count; i++) in[i] = sample(i);
  char kernel[128];
  snprintf(kernel, sizeof kernel, "run_%s", each->info->function);
  void *device = NULL, *arguments[] = {(void *)&device};
  cudaMalloc(&device, count * sizeof(double));
  cudaMemcpy(device, in, count * sizeof(double), cudaMemcpyHostToDevice);
  if (cuweld_link_launch(link, kernel, (unsigned[]){BLOCKS, 1, 1}, each->info->block,
                         each->info->shared_bytes, NULL, arguments) != CUWELD_OK)
    fputs(cuweld_link_log(link), stdout);
  cudaMemcpy(got, device, count * sizeof(double), cudaMemcpyDeviceToHost);
  cudaFree(device);
  int wrong = verdict(each->info->function, worst_error(each, in, got, ffts),
                      each->fft.precision == CUWELD_FFT_F32 ? 2e-6 : 1e-13);
  free(in);
  return wrong;
}

static size_t add_cases(cuweld_link *link, char **sizes, Case *cases) {
  static char source[1 << 16];
  size_t count = 0, length = (size_t)snprintf(source, sizeof source, "%s", macro);
  for (; *sizes && count + 4 <= MOST_CASES; sizes++)
    for (unsigned kind = 0; kind < 4; kind++) {
      Case *each = &cases[count++];
      each->fft = (cuweld_fft){sizeof each->fft, (unsigned)strtoul(*sizes, NULL, 10), 1 + kind % 2,
                               .precision = kind / 2, .execution = strchr(*sizes, 't') != NULL};
      const char *elements = strchr(*sizes, 'e');
      if (elements) each->fft.elements_per_thread = (unsigned)strtoul(elements + 1, NULL, 10);
      if (cuweld_link_add_fft(link, &each->fft, &each->info) != CUWELD_OK) return 0;
      length += (size_t)snprintf(source + length, sizeof source - length, "KERNEL(%s, %s)\n",
                                 each->info->function, kind / 2 ? "double" : "float");
    }
  cuweld_link_add_source(link, "sweep.cu", source, NULL);
  return count;
}

int main(int argc, char **argv) {
  static Case cases[MOST_CASES];
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess) gpus = 0;
  cuweld_link *link =
      cuweld_link_create(&(cuweld_options){sizeof(cuweld_options), .arch = gpus ? NULL : "sm_90"});
  size_t count = argc > 1 ? add_cases(link, argv + 1, cases) : 0;
  int wrong = cuweld_link_finish(link) != CUWELD_OK;
  fputs(cuweld_link_log(link), stdout);
  if (wrong) count = 0;
  printf("linked %zu FFTs%s\n", count, cuweld_link_was_cached(link) ? " from the cache" : "");
  for (size_t i = 0; i < count && gpus; i++) wrong |= run(link, &cases[i]);
  cuweld_link_free(link);
  return wrong;
}
