#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/nvcc_libraries.sh"

cat >common.h <<'END'
#include "run.cuh"
#ifndef TYPE
#define TYPE float
#endif
inline __device__ const int table[2] = {TABLE, TABLE};
inline __device__ __noinline__ float ratio(float a, float b) { return a / b; }
template <class T> __device__ T counter;
static __device__ __noinline__ float step(volatile TYPE *p, TYPE) {
  float v[WIDTH], s = 0;
  _Pragma("unroll") for (int i = 0; i < WIDTH; i++) v[i] = p[i];
  _Pragma("unroll") for (int i = 1; i < WIDTH; i++) p[i] = s += v[WIDTH - 1 - i] * v[i];
  return v[0];
}
END
# side NAME STATEMENT [OPTION...]: its kernel calls a function of its own through a pointer.
side() {
  dc "$1" -DWIDTH=1 -DTABLE=1 -w -Xcompiler -w "${@:3}" <<END
#include "common.h"
__global__ void $1(int *out) { float (*volatile f)(volatile TYPE *, TYPE) = step; TYPE x[WIDTH] = {42}; $2; *out = f(x, 0); }
extern "C" int run_$1() { RUN($1); }
END
}
both() { library lower lower.o -lcudart; program main.o upper.o -llower -lcudart; }
main_of run_lower run_upper
side lower '*out = ratio(*out, out[0]) + table[*out & 1]'
side upper '*out = ratio(*out, out[0]) + table[*out & 1]'
both
[ ! -s out ]
one_image lower upper

# stays_apart TEXT: with a warning that gives this cause, also under --join.
stays_apart() {
  for join in 0 1; do
    CUWELD_JOIN=$join both
    says 'will not work across' "$1"
    apart lower upper
  done
}
side upper '*out = ratio(*out, out[0])' -use_fast_math
stays_apart 'ratio(float, float)'
side upper '*out = table[*out & 1]' -DTABLE=2
stays_apart '`table`'
side upper '' -DWIDTH=100
stays_apart registers

# No call can cross, so nothing is said.
side upper '*out = ratio(*out, out[0]) + table[*out & 1]' -use_fast_math -DTYPE=double
both
[ ! -s out ]
apart lower upper

# A writable variable exists once, or the link says that it does not.
side lower 'counter<int> += ratio(*out, out[0])'
side upper 'counter<int>++' -DTYPE=double
both
one_image lower upper
side upper 'counter<int> += ratio(*out, out[0])' -use_fast_math -DTYPE=double
both
says 'own copy of the device variable `counter<int>`' 'ratio(float, float)'

# A symbol forces the join, and the link names what that changes.
side lower '*out = ratio(*out, out[0]); } __device__ int level; __device__ void more(int *out) { float (*f)(volatile float *, float) = step, x[1]'
side upper 'extern __device__ int level; level = ratio(*out, out[0])' -use_fast_math
library lower lower.o -lcudart
succeeds cuweld g++ main.o upper.o -L. -llower -lcudart -o app
says warning 'gets the `ratio(float, float)` of'

# LTO-IR and child kernels are no sign of an indirect call, but a call in LTO-IR is found.
lto=-gencode=arch=compute_90,code=lto_90
side lower ''
dc upper $lto <<<'#include "run.cuh"
__global__ void upper(int *out) { *out = 42; } extern "C" int run_upper() { RUN(upper); }'
both
apart lower upper
side upper '' $lto
both
one_image lower upper
for name in lower upper; do
  dc $name <<END
#include "run.cuh"
static __global__ void child(int *out) { *out = 42; }
__global__ void $name(int *out) { child<<<1, 1>>>(out); }
extern "C" int run_$name() { RUN($name); }
END
done
both
apart lower upper
