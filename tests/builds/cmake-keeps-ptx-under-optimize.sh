#!/usr/bin/env bash
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc cmake ninja ccache
kernel_sources
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.19)
project(app LANGUAGES CXX CUDA)
find_package(cuweld REQUIRED)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
add_library(table STATIC table.cu)
add_executable(app main.cpp use.cu)
target_link_libraries(app table)
cuweld_enable(app OPTIMIZE SHRINK)
END
export CCACHE_DIR=$PWD/ccache
succeeds cmake -B b -G Ninja -DCMAKE_PREFIX_PATH="$build" -DCMAKE_CUDA_ARCHITECTURES=90-real \
  -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
CUWELD_VERBOSE=1 succeeds cmake --build b -v
says 'image for sm_90, ptx' --shrink
says_not 'no PTX'
runs_kernels b/app
