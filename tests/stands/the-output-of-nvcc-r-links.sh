#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

basics
nvcc -arch=sm_90 -Xcompiler -fPIC -r ker.o dev.o -o both.o
dlink link.o both.o
CUWELD_VERBOSE=1 stands main.o both.o link.o
says 'kept the device link in link.o'
says_not unchecked
links_quietly main.o both.o
CUWELD_RELINK=1 links_quietly main.o both.o link.o
library both both.o link.o -L"$(cuda_lib)" "-Wl,-rpath,$(cuda_lib)" -lcudart
program main.o -lboth

# The module of `nvcc -r` then holds the device runtime's code too, and `ld -r` adds the link to it.
dc parent <<<'__global__ void child() {} __global__ void parent() { child<<<1, 1>>>(); } void go() { parent<<<1, 1>>>(); }'
nvcc -arch=sm_90 -r dev.o parent.o ker.o -o both.o
dlink link.o both.o
ld -r both.o link.o -o all.o
stands_quietly main.o both.o link.o
stands_quietly main.o all.o
CUWELD_RELINK=1 links_quietly main.o both.o link.o
