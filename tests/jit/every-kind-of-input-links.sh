#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); }' >k.cu
dc f <<<'__device__ float f(float x) { return 2 * x; }'
nvcc_memo f.ptx f.cu -arch=sm_80 -rdc=true -ptx
nvcc_memo f.cubin f.cu -arch=sm_90 -rdc=true -cubin
nvcc_memo whole.cubin f.cu -arch=sm_90 -cubin
nvcc_memo f.fatbin f.cu -gencode arch=compute_80,code=lto_80 -rdc=true -fatbin
jit source f.cu ltoir f.ltoir
says_not nvJitLink
ar rc f.a f.o
ar rc lto.a f.fatbin
for input in f.o f.ptx f.cubin f.fatbin f.ltoir f.a lto.a; do
  cp $input renamed
  jit source k.cu data renamed finish cubin k.cubin
  holds k.cubin _Z1kPf
done

jit source k.cu file f.o finish cubin k.cubin
jit file k.cubin finish lowered k cubin again.cubin
cmp k.cubin again.cubin

jit_fails 3 source k.cu file whole.cubin finish
says 'whole.cubin is not relocatable'
jit_fails 6 arch 80 source k.cu file f.cubin finish
says 'f.cubin has no code for sm_80'
jit_fails 3 file k.cu finish
says cuweld_link_add_source
head -c 900 f.o >cut.o
jit_fails 3 file cut.o finish
says cut.o

# nvJitLink by itself crashes on the first two, and calls the third a success.
for pair in 'file f.o file f.cubin' 'file f.ptx file f.ptx' 'source f.cu file f.o' 'source f.cu source f.cu'; do
  read -ra words <<<"$pair"
  jit_fails 6 "${words[@]}" finish
  says 'f(float)'
done
