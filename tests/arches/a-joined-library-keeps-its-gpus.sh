#!/usr/bin/env bash
. "$(dirname "$0")/../support/arches.sh"

kernel common 80 90 100 <<<'__device__ int base = 40; __device__ __noinline__ int plus(int x) { return base + x; }
#define VALUE plus(2)'
kernel ampere 80 <<<'#define VALUE 42'
kernel hopper 90a <<<'__device__ int plus(int);
#define VALUE plus(2)'
main_of run_common run_hopper
LD_LIBRARY_PATH=$PWD:$(cuda_lib)${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export LD_LIBRARY_PATH
cuweld g++ -shared common.o ampere.o -lcudart -o libcommon.so
cuweld g++ main.o hopper.o -L. -lcommon -lcudart -o app
serves ./app '80: ampere common' '90: common hopper' '100: common'
same "$(grep -c '^variable base' registered)" 1
