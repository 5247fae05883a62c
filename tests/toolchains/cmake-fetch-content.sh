#!/usr/bin/env bash
# Through FetchContent from a git URL, cuweld is built before the links that need it.
# shellcheck source=tests/support/install.sh
. "$(dirname "$0")/../support/install.sh"
need cmake
version=$(cuweld --version)
leave_the_build_tree
first_example
publish_source
cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.19)
project(app LANGUAGES C)
include(FetchContent)
FetchContent_Declare(cuweld GIT_REPOSITORY "$repository" GIT_TAG $revision)
FetchContent_MakeAvailable(cuweld)
add_executable(app main.o)
set_target_properties(app PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(app "$PWD/libphysics.a")
cuweld_enable(app OPTIMIZE GUARD_FPE)
add_custom_command(TARGET app POST_BUILD COMMAND cuweld::cli --version)
EOF
succeeds cmake -B b -DBUILD_SHARED_LIBS=ON -DCMAKE_C_FLAGS=-pipe
succeeds cmake --build b --target app
says "$version"
first_example_works b/app
