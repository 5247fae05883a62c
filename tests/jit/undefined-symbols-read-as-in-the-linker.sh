#!/usr/bin/env bash
# shellcheck disable=SC2016 # The backquotes are in messages
. "$(dirname "$0")/../support/jit.sh"

cat >k.cu <<'END'
namespace physics { __device__ float step(float); }
extern __device__ int counter;
__global__ void advance(float *p) { *p = physics::step(*p) + counter; }
END
jit_fails 6 source k.cu finish
says 'physics::step(float)' counter
says_not _ZN
says 'needed by kernel `advance(float*)` in k.cu'

# With the same object, the words are the linker's.
nvcc_memo k.o k.cu -dc -arch=sm_90
jit_fails 6 file k.o finish
grep -v '^loaded' out | sort >ours
echo 'int main() {}' >main.c
fails cuweld gcc main.c k.o -o app
grep -v '^collect2' out | sort | diff ours -

# nvJitLink by itself makes this variable up.
echo 'extern __device__ int counter; __global__ void count(int *p) { *p = counter; }' >variable.cu
jit_fails 6 source variable.cu finish
says counter
