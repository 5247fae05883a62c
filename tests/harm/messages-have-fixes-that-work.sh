#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

main_of run_ker
ker
dc dev <<<'__device__ double bias[3]; __device__ int twice(int x) { return 2 * x; }'
for optimize in 0 1; do
  CUWELD_OPTIMIZE=$optimize fails cuweld g++ main.o ker.o dev.o
  says '`bias` has different sizes' 'ker.o declares it with 4 bytes' 'dev.o defines it with 24 bytes' 'in a header'
done
dc a <<<'extern "C" __device__ int scale(double x) { return x; }'
dc b <<<'extern "C" __device__ int scale(short); __global__ void k(int *p) { *p = scale(1); }'
fails cuweld dlink a.o b.o
says '`scale` has different parameters' 'b.o declares it' 'a.o defines it'

dc a <<<'__device__ int stage(int i) { __shared__ int b[8000]; b[i] = i; __syncthreads(); return b[7999 - i]; }'
sorter='__device__ int stage(int); __global__ void sorter(int *o) { ARRAY; a[*o] = stage(*o); __syncthreads(); *o = a[o[1]]; }
void go() { sorter<<<1, 1>>>(0); }'
dc b <<<"${sorter/ARRAY/__shared__ int a[8000]}"
fails cuweld dlink a.o b.o
says 'kernel `sorter(int*)` has 64000 bytes of static shared' '32000 bytes in `stage(int)` of a.o' 'extern __shared__'
dc b <<<"${sorter/ARRAY/extern __shared__ int a[]}"
cuweld dlink a.o b.o

host main <<<'void ga(void), gb(void); int main(int n, char **v) { if (n > 1) ga(), gb(); }'
whole() {
  for n in a b; do
    echo "__global__ void k$n() {} extern \"C\" void g$n() { k$n<<<1, 1>>>(); }" >$n.cu
    nvcc_memo $n.o $n.cu -c -O2 -Xcompiler "$1"
  done
}
whole -flto
fails cuweld g++ -flto main.o a.o b.o
says 'a.o, b.o' '-Xcompiler -fno-lto'
whole -flto,-fno-lto
cuweld g++ -flto main.o a.o b.o

use_toolkit_with libcufft_static.a
cat >fft.cu <<'END'
#include <cufftXt.h>
__device__ cufftComplex load(void *data, size_t i, void *, void *) { return ((cufftComplex *)data)[i]; }
__device__ cufftCallbackLoadC address = load;
int main() { void *host = &address; return cufftXtSetCallback(0, &host, CUFFT_CB_LD_COMPLEX, nullptr); }
END
explain() { succeeds cuweld explain --dot g++ fft.o "$1"; }
nvcc_memo fft.o fft.cu -arch=sm_90 -c
explain -lcufft_static
says 'cuFFT cannot call a function of fft.o' 'nvcc -dc'
nvcc_memo fft.o fft.cu -arch=sm_90 -dc
explain -lcufft
says 'never calls such a callback' -lcufft_static
explain -lcufft_static
says_not cufftXtSetCallback
