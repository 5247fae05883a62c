#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

both=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90')
dc user "${both[@]}" <<<'__device__ int get(int); __global__ void user(int *p) { *p = get(*p); } int main() {}'
# claims yes|no <<<SOURCE: whether the library's kernel then registers with the program's image.
claims() {
  { cat; echo '__global__ void own() {}'; } | dc lib "${both[@]}"
  library lib lib.o -lcudart
  program user.o -llib
  same "$(grep -c ^image registered)" "$([ "$1" = yes ] && echo 1 || echo 2)"
}
claims yes <<<'__constant__ int __const_gain; __device__ int get(int) { return __const_gain; }'
claims yes <<<'inline __device__ int mrg32k3aM1[4] = {1}; __device__ int get(int i) { return mrg32k3aM1[i]; }'
claims yes <<<'__constant__ int table[4]; __device__ int get(int i) {
#if __CUDA_ARCH__ < 900
  i = table[i];
#endif
  return i; }'
claims no <<<'#include <cstdio>
__device__ int get(int i) { printf("%d", i); return sin(1e9 * i); }'
if [ -e "$(cuda_lib)/../include/curand_kernel.h" ]; then
  claims no <<<'#include <curand_kernel.h>
  __device__ int get(int i) { curandState s; curand_init(i, i, i, &s); return curand(&s); }'
fi

echo 'inline __device__ int tree;' >tree.h
dc geo <<<'#include "tree.h"
__global__ void fill() { tree = 42; } void setup() { fill<<<1, 1>>>(); }'
dc user <<<'#include "tree.h"
void setup(); __global__ void look(int *p) { *p = tree; } int main(int n, char **) { if (n > 1) setup(); }'
nvcc -arch=sm_90 -shared geo.o -o libgeo.so
succeeds cuweld g++ user.o -L. -lgeo
says 'warning: user.o and libgeo.so(geo.cu)' tree 'link libgeo.so with cuweld too'
