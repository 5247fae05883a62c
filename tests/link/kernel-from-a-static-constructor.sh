#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

dev
dc early <<'END'
#include "run.cuh"
__device__ int twice(int);
__global__ void early(int *out) { *out = twice(21); }
extern "C" int run_early() { RUN(early); }
END
g++ -xc++ -c - -o launch.o <<<'extern "C" int run_early(); static int result = run_early(); extern "C" int at_start() { return result; }'
ker
main_of at_start run_ker run_early

# The launch comes after the first module has registered, and before the others have.
links_quietly main.o early.o launch.o ker.o dev.o
if has_gpu; then CUDA_MODULE_LOADING=EAGER ./app; fi
