#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

whole plain "${two_gpus[@]}"
for list in '8.0;9.0+PTX' 'A100 H100+ptx' '80+PTX,90'; do
  shrinks plain.o small.o --gpu "$list"
  same "$(entries small.o .nv_fatbin)" 'compute_90 sm_80 sm_90'
done
whole older -gencode arch=compute_80,code=sm_80
shrinks older.o small.o --gpu 8.6+PTX
says 'has no PTX to keep'

# PTX that is newer than the GPU leaves out the GPUs in between, whether or not a link came first.
late=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_86,code=sm_86' -gencode 'arch=compute_90,code=sm_90'
  -gencode 'arch=compute_100,code=[sm_100,compute_100]')
whole late "${late[@]}"
bulky module "${late[@]}"
nvcc -shared -cudart shared "${late[@]}" module.o -o late.so
for file in late.o late.so; do
  shrinks $file small --gpu 80+PTX
  says "$file loses the code for sm_90, and has no PTX"
  shrinks $file small --gpu 80+PTX,90
  says_not warning
done
bulky early "${two_gpus[@]}"
nvcc -shared -cudart shared "${two_gpus[@]}" early.o -o early.so
shrinks early.so small --gpu 80+PTX
says_not warning

# Orin runs sm_80's code under CUDA 13.2 and later.
shrinks plain.o small.o --gpu Orin
same "$(entries small.o .nv_fatbin)" sm_80
fails cuweld inspect --gpu Orin small.o
says 'DEPENDS ON THE CUDA VERSION for sm_87' 13.2
echo '__global__ void k() {}' >k.cu
nvcc_memo orin.o k.cu -c -gencode arch=compute_80,code=sm_80 -gencode arch=compute_87,code=sm_87
shrinks orin.o small.o --gpu 87
same "$(entries small.o .nv_fatbin)" sm_87
succeeds cuweld inspect --gpu 87 small.o

# Thor was sm_101 before it was sm_110.
use_toolkit 12.9
nvcc_memo thor.o k.cu -c -gencode arch=compute_90,code=sm_90 -gencode arch=compute_101,code=sm_101
shrinks thor.o small.o --gpu Thor
same "$(entries small.o .nv_fatbin)" sm_101
succeeds cuweld inspect --gpu 101 small.o
fails cuweld inspect --gpu Thor small.o
says 'only under CUDA 12'
