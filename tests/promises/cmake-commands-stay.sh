#!/usr/bin/env bash
# These are promises: add to them, and never take from them. Each command refuses unknown keywords.
. "$(dirname "$0")/../support/lib.sh"

need cmake
touch main.c ffts.csv
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.19)
project(user C)
find_package(cuweld 0.1 REQUIRED)
add_executable(app main.c)
cuweld_enable(app OPTIMIZE GUARD_FPE ARCHITECTURES 80 90)
add_executable(filter main.c)
cuweld_add_fft_database(filter ffts.csv ARCHITECTURES 90)
foreach(name cuweld::cli cuweld::cuweld cuweld::cuweld_static cuweld::fortran filter_fft_database)
  if(NOT TARGET ${name})
    message(SEND_ERROR "no target ${name}")
  endif()
endforeach()
END
succeeds cmake -B b -DCMAKE_PREFIX_PATH="$build"
