#!/usr/bin/env bash
# A plain sm_90 kernel calls code with an instruction that only sm_90a has. The command links the
# two, and so does libcuweld with no arch given.
. "$(dirname "$0")/../support/jit.sh"
need_gpu
[ "$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1)" = 9.0 ] || skip "no sm_90 GPU"

cat >kernel.cu <<'END'
__device__ int twice(int);
__device__ int answer;
__global__ void kernel() { answer = twice(21); }
END
cat >main.cu <<'END'
#include "kernel.cu"
int main() {
  int got = 0;
  kernel<<<1, 128>>>();
  cudaMemcpyFromSymbol(&got, answer, sizeof got);
  return got != 42;
}
END
cat >run-time.c <<'END'
#include <cuda_runtime_api.h>
#include <cuweld.h>
#include <stdio.h>
int main(int argc, char **argv) {
  cuweld_link *link = cuweld_link_create(NULL);
  void *address;
  size_t size;
  int got = 0;
  cuweld_link_add_source_file(link, "kernel.cu", NULL);
  cuweld_link_add_file(link, argv[argc - 1]);
  if (cuweld_link_finish(link) || cuweld_link_variable(link, "answer", &address, &size) ||
      cuweld_link_launch(link, "kernel", (unsigned[]){1, 1, 1}, (unsigned[]){128, 1, 1}, 0, NULL, NULL))
    return puts(cuweld_link_log(link)), 1;
  cudaMemcpy(&got, address, sizeof got, cudaMemcpyDeviceToHost);
  cuweld_link_free(link);
  return got != 42;
}
END
build_with_library gcc run-time run-time.c

for code in sm lto; do
  dc chip -gencode=arch=compute_90a,code=${code}_90a <<'END'
__device__ int twice(int x) { asm volatile("wgmma.fence.sync.aligned;"); return 2 * x; }
END
  nvcc -dc -gencode=arch=compute_90,code=${code}_90 main.cu
  succeeds cuweld g++ main.o chip.o -o app
  works ./app
  succeeds ./run-time chip.o
done
