#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/libraries.sh"

need patchelf cmake "$CUWELD_TOOLS/packagers/bin/patchelf"
has_gpu || need chrpath
base -DSTART=42
sides
main_of run_right run_base
long="\$ORIGIN:$(cuda_lib):$(printf '/a/long/path/%s:' {1..40})/end"
for linker in "${linkers[@]}"; do
  for tool in "patchelf --set-rpath $long" "$CUWELD_TOOLS/packagers/bin/patchelf --set-rpath $long" \
    'patchelf --add-needed libm.so.6' "$CUWELD_TOOLS/packagers/bin/patchelf --add-needed libm.so.6" \
    'strip -s' "chrpath -r \$ORIGIN:$(cuda_lib)" split_debug; do
    split_debug() { objcopy --only-keep-debug "$1" debug; objcopy --strip-all --add-gnu-debuglink=debug "$1"; }
    command -v "${tool%% *}" >/dev/null || continue
    library base -fuse-ld="$linker" base.o 2>/dev/null
    program -fuse-ld="$linker" main.o right.o -lbase
    for file in libbase.so app; do $tool $file >/dev/null; done
    works ./app
    one_image level right_reads base_reads
    program -fuse-ld="$linker" main.o right.o -lbase
  done
done

cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(p CXX)
set(CMAKE_INSTALL_RPATH "\$ORIGIN/../lib:$(cuda_lib)")
add_library(base SHARED base.o)
add_executable(app main.o right.o)
set_target_properties(base app PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(base PUBLIC $(cuda_lib)/libcudart.so)
target_link_libraries(app base)
install(TARGETS base app)
END
succeeds cmake -B b
succeeds cuweld cmake --build b
succeeds cmake --install b --prefix installed --strip
works installed/bin/app
one_image level right_reads base_reads
