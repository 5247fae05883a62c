#!/usr/bin/env bash
# One command compiles .cu files and links them.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need gfortran clang ccache
export CCACHE_DIR=$PWD/ccache
use_intel
kernel_sources

succeeds cuweld --arch 90 gfortran -std=c++17 -Werror main.f90 table.cu use.cu -o app
runs_kernels ./app
has_registered 'image 1 sm_90'

for line in 'gcc main.c' 'g++ main.cpp' 'clang -Werror main.c' 'icx -xHost main.c' 'icpx main.cpp'; do
  # shellcheck disable=SC2086
  succeeds cuweld --arch 90 ccache $line -std=c++17 table.cu use.cu -o app
  LD_LIBRARY_PATH=$CUWELD_TOOLS/intel/lib runs_kernels ./app
done

echo "main.c 'table.cu' -std=c++17" >words
cuweld --arch 90 ccache gcc @words use.cu -o from-file
runs_kernels ./from-file
same "$(find . -name '*.o')" ''
