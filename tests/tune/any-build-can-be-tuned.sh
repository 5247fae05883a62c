#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

use_mock_gpu
write_model
hungry_kernels | sed 's/sums\[i\] = p\[i + threadIdx.x\]/sums[i] = load(p, i)/; 1i __device__ double load(double *p, int i);' | dc step
dc load <<<'#include <cstdio>
__device__ double load(double *p, int i) {
  if (i == 0 && !p) printf("no array");
  return p[i + threadIdx.x];
}'

gains() {
  rm -rf tuned
  succeeds cuweld tune --runs 20 "./$1"
  same "$("tuned/$1")" 'right with 48 registers'
}
nvcc -arch=sm_90 model.o step.o load.o -Xlinker "$CUWELD_CUPTI" -o by-nvcc
gains by-nvcc
cuweld -O g++ model.o step.o load.o "$CUWELD_CUPTI" -L"$(cuda_lib)" -lcudart -Wl,-rpath,"$(cuda_lib)" -s -o optimized
gains optimized

# With no machine code for the GPU, the driver compiles the PTX at each start.
hungry_kernels | whole old -arch=sm_80
g++ model.o old.o "${mock[@]}" -o old
gains old
same "$(registers_of tuned/old 80)" "$(registers_of old 80)"
cuweld --tuning old.tuning g++ model.o old.o "${mock[@]}" -o linked
same "$(registers_of linked)" 48
