#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

basics
# A module's id holds its folder, so these compiles cannot be remembered.
edit() { echo "__device__ int bias = $1; __device__ int other(int); __device__ int twice(int x) { return $2; } ${3:-}" >dev.cu; nvcc -arch=sm_90 -dc dev.cu; }
edit 2 '2 * x'
cuweld sh -c 'nvcc -dlink -arch=sm_90 ker.o dev.o -o link.o'

# A link that cuweld saw made needs no second one, until a module changes.
CUWELD_VERBOSE=1 stands main.o ker.o dev.o link.o
says_not nvlink 'from the cache'

edit 2 '2 * x' 'int host_code_alone_has_changed() { return 1; }'
stands_quietly main.o ker.o dev.o link.o
edit 2 '60 - x'
mended 'it is stale' main.o ker.o dev.o link.o
CUWELD_KEEP_LINKS=1 stands_quietly main.o ker.o dev.o link.o
edit 3 '2 * x'
whole_line main.o ker.o dev.o link.o -o app
succeeds cuweld "${line[@]}"
says 'it is stale'

# A call into a member that the link never had.
edit 2 'x + other(x)'
dc other <<<'__device__ int other(int x) { return x; }'
ar rcs libother.a other.o
mended 'it is stale' main.o ker.o dev.o link.o libother.a
fails cuweld g++ main.o ker.o dev.o link.o -o app
says '`other(int)` is undefined' 'it is stale'
