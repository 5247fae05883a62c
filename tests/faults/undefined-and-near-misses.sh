#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
explains() { fails cuweld g++ main.o ker.o "${@:3}"; says "$1" "$2"; }

explains 'error: device function `twice(int)` is undefined' 'needed by kernel `ker(int*)` in ker.o'
says 'error: device variable `bias` is undefined'

nvcc_memo whole.o dev.cu -arch=sm_90 -c
ar rcs libwhole.a whole.o
explains 'libwhole.a(whole.o) defines it, but was compiled without -dc' 'nvcc -dc' libwhole.a
same "$(grep -c 'without -dc' out)" 2

g++ -xc++ -c - -o cpu.o <<<'int twice(int x) { return 2 * x; }'
explains 'cpu.o defines it, but for the host only' __device__ cpu.o

dc near <<<'__device__ int twice(long x) { return 2 * x; } static __device__ int bias; __device__ int get() { return bias++; }'
ar rcs libnear.a near.o
explains 'libnear.a(near.o) defines `twice(long)`, which is not the same as `twice(int)`' 'as static' libnear.a

both=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90')
ker "${both[@]}"
dc some "${both[@]}" <<<$'__device__ int bias;\n#if __CUDA_ARCH__ >= 900\n__device__ int twice(int x) { return 2 * x; }\n#endif'
explains 'some.o defines it, but only for sm_90' __CUDA_ARCH__ some.o
same "$(grep -c 'cuweld: error' out)" 1
