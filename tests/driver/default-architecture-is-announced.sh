#!/usr/bin/env bash
# With no --arch, a compile is for the machine's GPU, else for nvcc's default, and says so.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc
echo 'ARCH __CUDA_ARCH__' >k.cu
default=$(nvcc -E k.cu | grep '^ARCH')
CUDA_VISIBLE_DEVICES='' succeeds cuweld g++ -E k.cu
says "note: no --arch was given and no GPU was found" "$default"

# A toolkit whose query finds a GPU.
mkdir -p toolkit/bin
printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v nvcc)" >toolkit/bin/nvcc
printf '#!/bin/sh\nprintf 89,89\n' >toolkit/bin/__nvcc_device_query
chmod +x toolkit/bin/*
succeeds cuweld --cuda-home toolkit g++ -E k.cu
says "this machine's GPU, sm_89" 'ARCH 890'

succeeds cuweld --arch 90 g++ -E k.cu
says_not note:
