#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
libraries=(-L"$(cuda_lib)" -lcudadevrt -lcudart_static)
nvcc -dlink -arch=sm_90 ker.o dev.o -o theirs.o
cuweld dlink ker.o dev.o -o ours.o
counting_toolkit
for old in theirs.o ours.o; do
  g++ main.o ker.o dev.o $old "${libraries[@]}" -o plain
  links_quietly main.o ker.o dev.o $old "${libraries[@]}"
  cmp app plain
done
[ ! -s runs ]

CUWELD_RELINK=1 links_quietly main.o ker.o dev.o theirs.o
[ -s runs ]
nm app >out
says_not __cudaPrelinkedFatbins

# nvcc's link drops the kernels that nothing launches and the weak variables that nothing reads.
dc spare <<'END'
#include <cuda/std/utility>
__global__ void never_launched(int *out) { *out = 1; }
END
nvcc -dlink -arch=sm_90 ker.o dev.o spare.o -o theirs.o
g++ main.o ker.o dev.o spare.o theirs.o "${libraries[@]}" -o plain
cuweld g++ main.o ker.o dev.o spare.o theirs.o "${libraries[@]}" -o app
cmp app plain
