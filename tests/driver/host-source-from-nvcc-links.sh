#!/usr/bin/env bash
# The host-side source that `nvcc -cuda` writes links when another compiler compiles it.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need clang++
use_intel
kernel_archive
nvcc_memo use.ii use.cu -cuda -ccbin clang++ -rdc=true -arch=sm_90
icpx -w -c use.ii -o by-intel.o
cuweld icpx main.cpp by-intel.o table.o -o app
LD_LIBRARY_PATH=$CUWELD_TOOLS/intel/lib runs_kernels ./app
