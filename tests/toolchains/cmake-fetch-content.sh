#!/usr/bin/env bash
# Through FetchContent, cuweld is built before the links that need it.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need cmake
kernel_archive
cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.19)
project(app LANGUAGES C)
include(FetchContent)
FetchContent_Declare(cuweld SOURCE_DIR "$root")
FetchContent_MakeAvailable(cuweld)
add_executable(app main.c)
target_link_libraries(app "$PWD/libkernels.a")
cuweld_enable(app OPTIMIZE GUARD_FPE)
add_custom_command(TARGET app POST_BUILD COMMAND cuweld::cli --version)
EOF
succeeds cmake -B b -DBUILD_SHARED_LIBS=ON -DCMAKE_C_FLAGS=-pipe
succeeds cmake --build b --target app
says "$(cuweld --version)"
runs_kernels b/app
