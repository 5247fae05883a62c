#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

need cmake ninja
{ hungry_kernels; echo 'int main() {}'; } >step.cu
tuning_for '"registers": 48'
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.19)
project(app LANGUAGES CUDA)
find_package(cuweld REQUIRED)
add_executable(app step.cu)
cuweld_enable(app TUNING step.tuning)
END
succeeds cmake -B b -G Ninja -DCMAKE_PREFIX_PATH="$build" -DCMAKE_CUDA_ARCHITECTURES=90-real
succeeds cmake --build b
same "$(registers_of b/app)" 48
tuning_for '"registers": 40'
succeeds cmake --build b
says_not Building
same "$(registers_of b/app)" 40
