#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

use_toolkit 13.1
lto=(-gencode 'arch=compute_90,code=lto_90')
unchecked() { CUWELD_VERBOSE=1 stands "${@:2}"; says "unchecked: $1"; }
main_of run_ker
ker "${lto[@]}"
dev "${lto[@]}"

# LTO does not record all its options.
dlink lto.o -dlto ker.o dev.o
stands_quietly main.o ker.o dev.o lto.o
solo "${lto[@]}"
for option in -lineinfo -maxrregcount=40 -shared; do
  dlink lto.o -dlto $option ker.o solo.o dev.o
  stands_quietly main.o ker.o dev.o solo.o lto.o
done
ld -r ker.o dev.o solo.o lto.o -o merged.o
stands_quietly main.o merged.o
dlink tuned.o -dlto -Xnvlink -Xnvvm=-opt=0 ker.o dev.o
mended 'options that it does not record' main.o ker.o dev.o tuned.o
cuweld sh -c 'nvcc -dlink -dlto -arch=sm_90 -Xnvlink -Xnvvm=-opt=0 ker.o dev.o -o tuned.o'
stands_quietly main.o ker.o dev.o tuned.o

# A loose fatbin is on the device link's line alone.
dc ker "${lto[@]}" <<'END'
#include "run.cuh"
__device__ int twice(int);
__global__ void ker(int *out) { *out = twice(21); }
extern "C" int run_ker() { RUN(ker); }
END
nvcc_memo dev.fatbin dev.cu -dc -fatbin "${lto[@]}"
dlink loose.o -dlto dev.fatbin ker.o
unchecked 'it took loose device code' main.o ker.o loose.o
works ./app
CUWELD_OPTIMIZE=1 stands main.o ker.o loose.o
says 'is kept as it is, though -O was given' 'loose device code'

# nvcc's stub waits for a fatbin of machine code to register, so only its image can stay.
ker
nvcc_memo dev.fatbin dev.cu -dc -fatbin -arch=sm_90
dlink loose.o dev.fatbin ker.o
links main.o ker.o loose.o
same "$(images app)" "$(images loose.o)"

# Another toolkit's nvlink gives other code, which proves nothing.
dev
dlink link.o ker.o dev.o
CUWELD_CUDA_HOME=$CUWELD_TOOLS/cuda-12.9 unchecked 'the toolkit that made it is absent' main.o ker.o dev.o link.o

objcopy --remove-relocations .nvFatBinSegment --remove-section __nv_relfatbin dev.o
unchecked 'the device code of dev.o was stripped out' main.o ker.o dev.o link.o
