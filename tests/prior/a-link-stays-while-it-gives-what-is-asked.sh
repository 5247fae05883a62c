#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
libraries=(-L"$(cuda_lib)" -lcudadevrt -lcudart_static)
nvcc -dlink -arch=sm_90 ker.o dev.o -o theirs.o
cuweld dlink ker.o dev.o -o ours.o
cuweld dlink -O ker.o dev.o -o optimized.o
counting_toolkit
stays() {
  g++ main.o ker.o dev.o "$1" "${libraries[@]}" -o plain
  CUWELD_CUDA_HOME=$CUDA_HOME links_quietly main.o ker.o dev.o "$1" "${libraries[@]}"
  cmp app plain
}
goes() { CUWELD_VERBOSE=1 links main.o ker.o dev.o "$1"; says "replaced the device link in $1" "$2"; }
stays ours.o
stays optimized.o
CUWELD_OPTIMIZE=1 stays optimized.o
CUWELD_KEEP_LINKS=1 stays theirs.o
[ ! -s runs ]

stays theirs.o
CUWELD_RELINK=1 goes theirs.o --relink
nm app >out
says_not __cudaPrelinkedFatbins
CUWELD_RELINK=1 CUWELD_KEEP_LINKS=1 goes ours.o --relink
CUWELD_OPTIMIZE=1 goes ours.o '-O was given'
CUWELD_XNVLINK=-w goes ours.o 'other options'

cuweld --relink dlink ker.o dev.o -o relinked.o
CUWELD_RELINK=1 stays relinked.o

# An edit keeps the module's id.
nvcc -arch=sm_90 -dc dev.cu
cuweld dlink -O ker.o dev.o -o optimized.o
sed -i 's/2 \* x/60 - x/' dev.cu
nvcc -arch=sm_90 -dc dev.cu
CUWELD_KEEP_LINKS=1 goes optimized.o 'dev.o has changed'
says 'inlined'
nvcc -dlink ker.o dev.o -o empty.o 2>/dev/null # No -arch
CUWELD_KEEP_LINKS=1 goes empty.o 'has no code'
