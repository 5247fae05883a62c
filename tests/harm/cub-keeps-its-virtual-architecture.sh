#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

dc sum <<'END'
#include <cub/device/device_reduce.cuh>
struct Add { __device__ int operator()(int a, int b) const { return a + b; } };
__device__ int total;
extern "C" int run_sum() {
  int *d, h = 0;
  size_t room = 4096;
  if (cudaMalloc(&d, 8192) || cudaMemset(d, 0, 8192) || cub::DeviceReduce::Reduce(d + 256, room, d + 4, d, 1, Add{}, 42)) return -1;
  cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
  return h;
}
END
solo -arch=sm_80
main_of run_sum run_solo
for optimize in 0 1; do
  CUWELD_OPTIMIZE=$optimize links main.o sum.o solo.o
  says_not warning
  has_registered 'kernel .*EmptyKernel.* 1' 'kernel _Z4soloPi 2'
done

user='extern __device__ int total; __global__ void add() { total++; } extern "C" int run_solo() { return 42; }'
dc user -arch=sm_80 <<<"$user"
succeeds cuweld g++ main.o sum.o user.o -o app
says 'warning: CUB and Thrust in sum.o were compiled for compute_90' 'from user.o' 'compile user.o with -gencode arch=compute_90,code=sm_90'
library sum sum.o -lcudart
fails cuweld g++ main.o user.o -L. -lsum
says 'error: CUB and Thrust in libsum.so(sum.cu)'
dc user -arch=sm_80 -gencode arch=compute_90,code=sm_90 <<<"$user"
program main.o user.o -lsum
says_not CUB
