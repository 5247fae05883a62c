#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

cat >k.cu <<'END'
namespace physics { __device__ float step(float); }
extern __device__ int counter;
__global__ void advance(float *p) { *p = physics::step(*p) + counter; }
END
jit_fails 6 source k.cu finish
says 'physics::step(float)' counter
says_not _ZN

# nvJitLink by itself makes this variable up.
echo 'extern __device__ int counter; __global__ void count(int *p) { *p = counter; }' >variable.cu
jit_fails 6 source variable.cu finish
says counter
