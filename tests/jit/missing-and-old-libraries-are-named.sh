#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

echo '__global__ void k() {}' >k.cu
mkdir -p empty stub/lib
CUWELD_CUDA_HOME=empty jit_fails 4 source k.cu finish
says 'NVRTC 12.3 or later' 'nvJitLink 12.3 or later' "looked at $PWD/empty"

gcc -shared -x c /dev/null -o stub/lib/libnvJitLink.so.12

use_toolkit 13.1
nvcc_memo new.cubin k.cu -arch=sm_90 -rdc=true -cubin
nvcc_memo new.ptx k.cu -arch=sm_90 -rdc=true -ptx
jit source k.cu ltoir new.ltoir
CUWELD_CUDA_HOME=stub jit_fails 4 file new.cubin finish
says 'libnvJitLink.so.12 is too old' '12.3 or later'

# A toolkit of libraries alone, as pip installs them.
mkdir -p bare/lib
ln -s "$(cuda_lib)"/{libnvrtc.so.13,libnvJitLink.so.13,libnvrtc-builtins.so.13.1} bare/lib
CUWELD_CUDA_HOME=bare jit source k.cu finish
says "loaded $PWD/bare/lib/libnvrtc.so.13"

use_toolkit 12.9
export CUWELD_CUDA_HOME=$CUDA_HOME
jit source k.cu finish
for input in new.cubin new.ptx; do
  jit_fails 4 file $input finish
  says "$input needs nvJitLink 13.1 or later" 'is 12.9'
done
jit_fails 4 file new.ltoir finish
says 'new.ltoir needs nvJitLink later than 12.9'
jit_fails 4 fft 128,1
says 'cuFFT 12.1 or later (CUDA 13.1)' 'is too old'
printf 'size,direction\n128,forward\n' >ffts.csv
fails cuweld fft db ffts.csv
says 'cuFFT 12.1 or later (CUDA 13.1)'
[ ! -e db ]
