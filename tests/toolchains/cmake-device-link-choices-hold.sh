#!/usr/bin/env bash
# What CMake gives only to its own device link reaches the link that cuweld_enable makes.
# shellcheck source=tests/support/modules.sh
. "$(dirname "$0")/../support/modules.sh"
need cmake ninja
use_toolkit 13.1
ker
dev
nvcc_memo dev.fatbin dev.cu -dc -fatbin -arch=sm_90
dc lto -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=lto_90 <<<'
__device__ int bias = 2; __device__ int twice(int x) { return 2 * x; }'
cp ker.cu user.cu
nvcc_memo user.o user.cu -dc -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=lto_90
main_of run_ker
mkdir below flags
touch empty.cu
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX CUDA)
find_package(cuweld REQUIRED)
set(fatbin "$<DEVICE_LINK:${PROJECT_SOURCE_DIR}/dev.fatbin>")
function(program name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/main.o ${ARGN})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CUDA CUDA_ARCHITECTURES 90-real)
  cuweld_enable(${name})
endfunction()
# Only DEVICE_LINK in plain sight makes a step where CMake sees no CUDA source.
add_library(source STATIC empty.cu)

program(none ker.o dev.o)
target_link_libraries(none source)
program(own ker.o)
target_link_options(own PRIVATE "$<$<CONFIG:Release>:${fatbin}>" "$<$<CONFIG:Debug>:$<DEVICE_LINK:absent.fatbin>>")
add_library(options INTERFACE)
target_link_options(options INTERFACE ${fatbin} "$<DEVICE_LINK:SHELL:-Xnvlink --suppress-stack-size-warning>")
program(inherited ker.o)
target_link_libraries(inherited options)
program(whole user.o lto.o)
set_target_properties(whole PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
target_link_options(whole PRIVATE $<DEVICE_LINK:-maxrregcount=40>)
program(unknown ker.o dev.o)
target_link_options(unknown PRIVATE $<DEVICE_LINK:--relocatable-ptx>)
add_library(shared SHARED dev.o)
set_target_properties(shared PROPERTIES LINKER_LANGUAGE CUDA)
program(across ker.o)
target_link_libraries(across shared)
target_link_options(across PRIVATE $<DEVICE_LINK:-Xnvlink=--suppress-stack-size-warning>)
add_subdirectory(below)
add_subdirectory(flags)
END
cat >below/CMakeLists.txt <<'END'
add_library(vendor INTERFACE IMPORTED)
set_property(TARGET vendor PROPERTY INTERFACE_LINK_OPTIONS ${fatbin})
program(imported ker.o)
target_link_libraries(imported vendor source)
program(optimized user.o lto.o)
target_link_libraries(optimized source)
set_target_properties(optimized PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
END
cat >flags/CMakeLists.txt <<'END'
string(APPEND CMAKE_CUDA_FLAGS " -Xcompiler -Wall -Xnvlink --suppress-stack-size-warning")
program(flagged ker.o dev.o)
target_link_libraries(flagged source)
END
succeeds cmake -B b -G Ninja -DCMAKE_PREFIX_PATH="$build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=90
says 'own keeps' 'imported keeps' '-Xnvlink in CMAKE_CUDA_FLAGS'
says_not 'none keeps'

# made PROGRAM TEXT...: it works, and each text was on the line of an nvlink that cuweld ran.
made() {
  CUWELD_VERBOSE=1 CUWELD_NO_CACHE=1 succeeds cmake --build b --target "${1##*/}"
  says_not 'kept as it is'
  grep '^cuweld: .*/nvlink ' out | tail -1 >line
  mv line out
  says "${@:2}"
  works "b/$1"
  has_registered 'kernel _Z3kerPi .*'
}
made none
made own
made inherited suppress-stack-size-warning
made whole lto maxrregcount=40
made below/imported
made below/optimized lto
made flags/flagged suppress-stack-size-warning
made across suppress-stack-size-warning

# An option that cuweld does not take leaves the link to nvcc.
succeeds cmake --build b --target unknown
says 'nvcc makes this device link' 'kept as it is'
works b/unknown

# With no CUDA language, CMake never evaluates the options.
sed -i 's/CXX CUDA/CXX/; s/LINKER_LANGUAGE CUDA/LINKER_LANGUAGE CXX/; s/empty.cu/empty.cpp/' CMakeLists.txt
touch empty.cpp
succeeds cmake -B without -DCMAKE_PREFIX_PATH="$build"
says 'the DEVICE_LINK options of own are not used'
