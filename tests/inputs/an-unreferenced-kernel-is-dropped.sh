#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

# The kept kernel's name is part of the dropped one's.
dc two -w <<'END'
#include "run.cuh"
__device__ int nowhere();
__device__ int for_host;
static __constant__ int local_for_host;
extern "C" __global__ void step(int *out) { *out = 42; }
extern "C" __global__ void step_twice(int *out) { *out = nowhere(); }
static __global__ void idle(int *out) { *out = 1; }
extern "C" int run_step() { RUN(step); }
END
main_of run_step
succeeds cuweld g++ main.o two.o -o app
says 'note: kernel `step_twice` in two.o is left out' '`nowhere()`'
registers ./app
same "$(grep FAULT registered)" 'FAULT sm_90 lacks step_twice'
if has_gpu; then ./app; fi

# Once g++-built code names it, it is an error.
host user <<<'void step_twice(int *); void *launched = step_twice;'
fails cuweld g++ main.o two.o user.o -o app
says 'device function `nowhere()` is undefined'
