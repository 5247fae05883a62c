#!/usr/bin/env bash
. "$(dirname "$0")/../support/codegen.sh"

product --fmad=false
caller --fmad=false
unfused -v -O g++
says 'ptx (' '1 call inlined'

# A cubin of CUDA 12 does not say how it was assembled, so LTO cannot stand in for it unasked.
has_gpu && exit
use_toolkit 12.9
both=(-gencode 'arch=compute_90,code=[sm_90,lto_90]' -Xptxas -dlcm=cg)
product "${both[@]}"
caller "${both[@]}"
succeeds cuweld -v dlink -O caller.o product.o -o link.o
says 'does not record its options for ptxas'
sass link.o
says STRONG
