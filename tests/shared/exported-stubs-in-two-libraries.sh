#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

# CUDA 12 exports kernels and variables, so one library's may stand for the other's.
visible=()
nvcc --help >out
grep -q device-entity-has-hidden out && visible=(-device-entity-has-hidden-visibility=false)
dc common "${visible[@]}" <<<'__device__ int value; __global__ void reads(int *out) { *out = value; }'
for name in one two; do
  dc $name "${visible[@]}" <<END
#include "run.cuh"
extern __device__ int value;
__global__ void reads(int *out);
static int launch() { RUN(reads); }
extern "C" int run_$name() { int mine = sizeof "$name" + '$(echo $name | head -c1)'; cudaMemcpyToSymbol(value, &mine, 4); return 42 + launch() - mine; }
END
done
main_of run_one run_two
for runtime in -lcudart -lcudart_static; do
  for name in one two; do library $name $name.o common.o $runtime; done
  for order in '-lone -ltwo' '-ltwo -lone'; do
    # shellcheck disable=SC2086
    g++ main.o -L. $order -Wl,-rpath,. -o app
    works ./app
  done
done
readelf -W --dyn-syms libone.so | grep _Z5readsPi >out
says PROTECTED
