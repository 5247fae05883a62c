#!/usr/bin/env bash
# nvcc's link has habits that builds rely on.
. "$(dirname "$0")/../support/modules.sh"

basics
solo
libraries=(-L"$(cuda_lib)" -lcudadevrt -lcudart_static)

# It takes every relocatable member, so one that only a constructor uses is in the program.
ar rcs libsolo.a solo.o
for line in 'ker.o dev.o' '-rdc=true dev.cu ker.o'; do
  # shellcheck disable=SC2086
  cuweld env nvcc -arch=sm_90 main.o $line -L. -lsolo -o app
  works ./app
  has_registered 'kernel _Z4soloPi .*'
done

# Where that fails, only the members that are needed are taken.
dc again <<<'__device__ int twice(int x) { return x + x; }'
ar rcs libtwo.a dev.o again.o
fails nvcc -arch=sm_90 main.o ker.o libtwo.a -o app
cuweld env nvcc -arch=sm_90 main.o ker.o libtwo.a -o app
works ./app

# It passes over what an input has linked already.
nvcc -arch=sm_90 -dlink solo.o -o solo-link.o
main_of run_ker run_solo
cuweld env nvcc -arch=sm_90 -dlink ker.o dev.o solo.o solo-link.o -o link.o
g++ main.o ker.o dev.o solo.o solo-link.o link.o "${libraries[@]}" -o app
works ./app

# It links for the architectures that it can.
succeeds cuweld --relink env nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 \
  main.o ker.o dev.o solo.o -o app
says 'asks for sm_80, which is left out'
works ./app

# A partial link holds its device link.
cuweld env nvcc -arch=sm_90 -Xcompiler -nostdlib,-no-pie -Xlinker -r solo.o -o part.o
nm part.o >out
says 'T __cudaRegisterLinkedBinary'
says_not cuweld
