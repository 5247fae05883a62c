#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
ld -r ker.o dev.o -o plain.o
cuweld gcc -r ker.o dev.o -o both.o
gcc -r ker.o dev.o -o same.o
cmp both.o same.o
links_quietly main.o plain.o
has_registered 'kernel _Z3kerPi 1' 'variable bias 1'

# A device link that was merged in can still be replaced.
dc more <<<'__device__ int twice(int); __global__ void more(int *out) { *out = twice(1); }'
nvcc -dlink -arch=sm_90 ker.o dev.o -o theirs.o
cuweld dlink ker.o dev.o -o ours.o
for old in theirs.o ours.o; do
  ld -r ker.o dev.o $old -o merged.o
  links_quietly main.o merged.o more.o
  same "$(grep -c ^image registered)" 1
done
