#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

cat >k.cu <<'END'
#include "factor.h"
__device__ float twice(float);
namespace demo {
template <class T> __global__ void scale(T *p) { *p = twice(*p) * FACTOR * EXTRA; }
}
__global__ void both(int *) {}
__global__ void both(float *) {}
__global__ void plain(float *p) { int unused; *p = 1; }
END
printf '\xef\xbb\xbf__device__ float twice(float x) { return 2 * x; }\r\n' >twice.cu
echo '#define FACTOR 3' >saved.h
link=(header factor.h saved.h text k.cu -DEXTRA=2 name 'demo::scale<float>' source twice.cu finish)

jit "${link[@]}" lowered 'demo::scale<float>' lowered plain lowered 'both(int *)' cubin k.cubin
says 'lowered _ZN4demo5scaleIfEEvPT_' 'lowered _Z5plainPf' 'lowered _Z4bothPi' '"unused" was declared'
holds k.cubin _ZN4demo5scaleIfEEvPT_
says_not _Z5twicef # LTO has inlined it

jit_fails 8 "${link[@]}" lowered both
says 'more than one' 'both(int*)' 'both(float*)' '"unused" was declared'
jit_fails 8 "${link[@]}" lowered 'demo::scale<int>'
says cuweld_link_add_name
jit "${link[@]}" lowered nothing lowered plain
says_not nothing

jit_fails 5 text k.cu finish
says 'cannot compile k.cu' factor.h
jit_fails 3 file absent.o source twice.cu finish
says 'cannot read absent.o'
jit_fails 1 finish
jit_fails 1 source twice.cu cubin early.cubin
jit_fails 1 source twice.cu -arch=sm_80 finish
jit_fails 1 arch ninety source twice.cu finish
jit_fails 8 "${link[@]:0:10}" option -kernels-used=absent finish
says 'matches no kernel'
if ! has_gpu; then
  jit_fails 9 arch '' source twice.cu finish
  says 'found no GPU' 'give the link an architecture'
fi
