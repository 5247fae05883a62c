// run-time SM: generates GEMM and Cholesky, and links them with kernel.cu in libcuweld. With a GPU
// it then runs the kernel. Start it in this folder.
#include "generate.h"

#include <cuda_runtime_api.h>
#include <cuweld.h>

static void add(void *link, const char *name, const void *code, size_t size) {
  cuweld_link_add_data(link, name, code, size);
}

static int run(cuweld_link *link) {
  double host[ORDER * ORDER];
  void *matrix = NULL, *arguments[] = {(void *)&matrix};
  if (cudaMalloc(&matrix, sizeof host)) return puts("linked, and there is no GPU to run on"), 0;
  make_factor(host);
  cudaMemcpy(matrix, host, sizeof host, cudaMemcpyHostToDevice);
  const unsigned grid[] = {1, 1, 1}, block[] = {THREADS, 1, 1};
  int failed = cuweld_link_launch(link, "refactor", grid, block, 0, NULL, arguments) != CUWELD_OK ||
               cudaMemcpy(host, matrix, sizeof host, cudaMemcpyDeviceToHost) != cudaSuccess;
  cudaFree(matrix);
  return failed || check_factor(host);
}

int main(int argc, char **argv) {
  int sm = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
  if (!sm) return puts("usage: run-time SM, such as 90"), 2;
  cuweld_link *link =
      cuweld_link_create(&(cuweld_options){sizeof(cuweld_options), .arch = argv[1]});
  generate_gemm(sm, add, link);
  generate_cholesky(sm, add, link);
  cuweld_link_add_source_file(link, "kernel.cu", NULL);
  int status = cuweld_link_finish(link) == CUWELD_OK ? run(link) : 1;
  fputs(cuweld_link_log(link), stderr);
  cuweld_link_free(link);
  return status;
}
