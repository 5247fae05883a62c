#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

visible=(-device-entity-has-hidden-visibility=false)
dc quiet "${visible[@]}" <<<'__global__ void unlaunched(int *out) { *out = 42; }'
solo
g++ -fPIC -I"$(cuda_lib)/../include" -xc++ -c - -o launcher.o <<'END'
#include <cuda_runtime_api.h>
void unlaunched(int *);
extern "C" int run_quiet() {
  int *out, result = -1;
  void *arguments[] = {&out};
  if (!cudaMalloc((void **)&out, sizeof *out) && !cudaLaunchKernel((void *)unlaunched, 1, 1, arguments, 0, 0))
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return result;
}
END
dlink link.o quiet.o solo.o

main_of run_solo
stands_quietly main.o quiet.o solo.o link.o
main_of run_quiet
mended 'has dropped kernel `unlaunched(int*)` of quiet.o, which host code launches' main.o launcher.o quiet.o solo.o link.o

whole_line -shared quiet.o solo.o link.o -o libquiet.so
succeeds cuweld "${line[@]}"
says 'which the library exports'
echo '{ global: run_*; local: *; };' >exports.map
succeeds cuweld "${line[@]}" -Wl,--version-script=exports.map
says_not cuweld
same "$(images libquiet.so)" "$(images link.o)"

# A kernel that cannot be linked was dropped with reason, and the library works without it.
dc quiet "${visible[@]}" <<<'__device__ int nowhere(); __global__ void unlaunched(int *out) { *out = nowhere(); }'
dlink link.o quiet.o solo.o
succeeds cuweld "${line[@]}"
says 'cannot be mended' '`nowhere()`'
same "$(images libquiet.so)" "$(images link.o)"
