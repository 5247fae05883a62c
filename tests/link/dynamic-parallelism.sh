#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

source='#include "run.cuh"
__global__ void child(int *out) { *out = 42; }
__global__ void parent(int *out) { child<<<1, 1>>>(out); }
extern "C" int run_parent() { RUN(parent); }'
main_of run_parent
for code in sm_90 lto_90; do
  dc parent -gencode arch=compute_90,code=$code <<<"$source"
  links_quietly main.o parent.o
  has_registered 'kernel _Z5childPi 1' 'kernel .*cuda_device_runtime.* 1'
done

succeeds cuweld dlink parent.o -o link.o
g++ main.o parent.o link.o -L"$(cuda_lib)" -lcudadevrt -lcudart_static -o app
works ./app

# It stays out of a link that does not need it.
basics
links_quietly main.o ker.o dev.o -lcudadevrt
! grep cuda_device_runtime registered || die "the device runtime was linked"
