#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
need_gpu

echo '__device__ int triple(int x) { return 3 * x; }' >triple.cu
echo '__device__ int triple(int); __device__ int (*pointer)(int) = triple; __device__ int apply(int x) { return pointer(x); }' >apply.cu
for name in triple apply; do nvcc_memo $name.ptx $name.cu -arch=sm_75 -rdc=true -ptx; done
dc one -arch=sm_75 <<<'__device__ int one() { return 1; }'
ar rc one.a one.o
cat >k.cu <<'END'
__device__ int apply(int), one();
namespace state { __device__ int total; }
template <int n> __global__ void add() {
  extern __shared__ volatile int room[];
  room[n] = apply(n) + one();
  state::total += room[n];
}
__global__ void child() { state::total += 1000000; }
__global__ void parent() { child<<<1, 1>>>(); }
END
cat >main.c <<'END'
#include <assert.h>
#include <cuda_runtime_api.h>
#include <cuweld.h>
#include <pthread.h>
#include <stdio.h>
static cuweld_link *link;
static const unsigned one[] = {1, 1, 1};
#define CHECK(call) if ((call) != CUWELD_OK) { puts(cuweld_link_log(link)); fflush(stdout); assert(0); }
static void *launch(void *name) {
  CHECK(cuweld_link_launch(link, name, one, one, 60000, NULL, NULL));
  return NULL;
}
int main(void) {
  link = cuweld_link_create(NULL);
  cuweld_link_add_source_file(link, "k.cu", NULL);
  cuweld_link_add_name(link, "add<2>");
  cuweld_link_add_name(link, "add<14000>");
  cuweld_link_add_file(link, "triple.ptx");
  cuweld_link_add_file(link, "apply.ptx");
  cuweld_link_add_file(link, "one.a");
  CHECK(cuweld_link_finish(link));
  launch("add<14000>"); /* Before the runtime has made a context */
  pthread_t thread;
  pthread_create(&thread, NULL, launch, "add<2>");
  pthread_join(thread, NULL);
  launch("parent");
  void *kernel, *address;
  size_t size;
  int total = 0;
  CHECK(cuweld_link_kernel(link, "add<2>", &kernel));
  assert(cudaLaunchKernel(kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 64, NULL) == cudaSuccess);
  CHECK(cuweld_link_variable(link, "state::total", &address, &size));
  assert(cudaMemcpy(&total, address, size, cudaMemcpyDeviceToHost) == cudaSuccess);
  assert(cuweld_link_kernel(link, "state::total", &kernel) == CUWELD_ERROR_NOT_FOUND);
  assert(cuweld_link_launch(link, "add<2>", one, one, 1 << 30, NULL, NULL) == CUWELD_ERROR_GPU);
  printf("total %d, cached %d\n", total, cuweld_link_was_cached(link));
  cuweld_link_free(link);
}
END
build_with_library gcc app main.c
for cached in 0 1; do
  succeeds ./app
  says "total 1042015, cached $cached"
done
