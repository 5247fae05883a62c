#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

dc lone <<<'extern "C" __global__ void lone(int *out) { *out = 42; } __device__ int pad;'
solo
host launch -I"$CUDA_HOME/include" -I"$(cuda_lib)/../include" <<'END'
#include <cuda_runtime_api.h>
void lone(int *);
int run_lone(void) {
  int *out, result = -1;
  if (cudaMalloc((void **)&out, sizeof *out)) return -1;
  cudaLaunchKernel(lone, (dim3){1, 1, 1}, (dim3){1, 1, 1}, (void *[]){&out}, 0, 0);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return result;
}
END
main_of run_lone run_solo
links_quietly main.o launch.o lone.o solo.o

# nvcc's own device link loses it, so that link is replaced.
nvcc -dlink -arch=sm_90 lone.o solo.o -o old.o
CUWELD_VERBOSE=1 links main.o launch.o lone.o solo.o old.o
says 'replaced the device link in old.o'
