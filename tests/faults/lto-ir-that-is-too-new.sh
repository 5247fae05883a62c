#!/usr/bin/env bash
# The command and libcuweld both name the input, the cause and a fix.
. "$(dirname "$0")/../support/jit.sh"

use_toolkit newest
dc newer -gencode=arch=compute_90,code=lto_90 <<<'extern "C" __device__ int plus(int x) { return x + 40; }'
nvcc_memo newer.ltoir newer.cu -rdc=true -ltoir -gencode=arch=compute_90,code=lto_90
use_toolkit 13.1
export CUWELD_CUDA_HOME=$CUDA_HOME
nvcc_memo blackwell.ltoir newer.cu -rdc=true -ltoir -gencode=arch=compute_100,code=lto_100
nvcc_memo blackwell.fatbin newer.cu -rdc=true -fatbin -gencode=arch=compute_100,code=lto_100
dc k -gencode=arch=compute_90,code=lto_90 <<<'extern "C" __device__ int plus(int); __global__ void k(int *o) { *o = plus(2); }'

for input in newer.o newer.ltoir; do
  fails cuweld dlink k.o $input -o link.o
  says "$input holds LTO-IR from a newer CUDA than the toolkit, CUDA 13.1" 'fix:'
  fails "$tools/jit" file k.o file $input finish
  says "$input needs nvJitLink later than 13.1" 'fix:'
done
# LTO-IR does not tell which CUDA after 13.0 made it, so the message names none.
fails cuweld dlink --cuda-home "$CUWELD_TOOLS/pip/nvidia/cu13" newer.o -o link.o
says 'newer.o holds LTO-IR from a newer CUDA than the toolkit, CUDA 13.0' 'fix:'
for input in blackwell.ltoir blackwell.fatbin; do
  fails cuweld dlink --arch 90 k.o $input -o link.o
  says "$input holds LTO-IR for" 'newer GPU' 'fix:'
  fails "$tools/jit" file k.o file $input finish
  says "$input holds LTO-IR for" 'newer GPU' 'fix:'
done
fails "$tools/jit" arch 107 file k.o file blackwell.ltoir finish
says 'nvJitLink 13.1, which does not know sm_107' 'fix:'
