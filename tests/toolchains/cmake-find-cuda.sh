#!/usr/bin/env bash
# FindCUDA device-links each target alone. Under cuweld, or with cuweld-nvcc, the
# project builds unchanged.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc cmake make
kernel_sources
cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.10)
project(app LANGUAGES CXX)
find_package(CUDA REQUIRED)
set(CUDA_SEPARABLE_COMPILATION ON)
set(CUDA_NVCC_FLAGS -arch=sm_90)
cuda_add_library(table table.cu)
cuda_add_executable(app main.cpp use.cu)
target_link_libraries(app table)
EOF
succeeds cmake -B plain
succeeds cuweld make -C plain
runs_kernels plain/app

succeeds cuweld cmake -B b -DCUDA_NVCC_EXECUTABLE="$(command -v cuweld-nvcc)"
fails cmake --build b
says twice
succeeds cuweld cmake --build b
runs_kernels b/app
