#!/usr/bin/env bash
# CMake looks for headers and libraries in a tree that has only zlib.
. "$(dirname "$0")/../support/lib.sh"

need cmake
mkdir -p system/usr/{include,lib}
touch system/usr/include/zlib.h system/usr/lib/libz.so
fails cmake -S "$root" -B build -DCUWELD_BUILD_TESTS=ON -DCMAKE_FIND_ROOT_PATH="$PWD/system" \
  -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY
says 'libelf with libelf.h' 'libcsv with csv.h'
says_not zlib1g
same "$(grep -c 'CMake Error' out)" 1

# The line names what scripts/setup installs, apart from the compilers and zlib.
same "$(sed -n 's/.*apt-get install //p' out | tr ' ' '\n' | sort)" \
  "$(sed -n '/^build_packages=/,/)/p' "$root/scripts/setup" | grep -oE '[a-z0-9]+-dev' | grep -v zlib | sort)"
