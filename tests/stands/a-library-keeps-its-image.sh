#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

base
sides
for name in a b c; do
  dc $name <<<"#include <cstdio>
static struct Tell { Tell() { puts(\"+$name\"); } ~Tell() { puts(\"-$name\"); } } tell;
__global__ void kernel_$name() {} extern \"C\" int run_$name() { return 42; } void go_$name() { kernel_$name<<<1, 1>>>(); }"
done
host user <<<'int run_c(void); int run_user(void) { return run_c(); }'
dlink link.o a.o b.o c.o base.o
ar rcs libparts.a a.o b.o link.o c.o base.o
ar rcsT libthin.a a.o b.o link.o c.o base.o
loader
outline() { readelf -dn "$1" | grep -E 'NEEDED|FLAGS|PATH|feature'; images "$1"; registers ./loader "+$PWD/$1" - "+$PWD/$1"; cat out; }

for linker in "${linkers[@]}"; do
  for rest in 'libparts.a -lcudart' 'libthin.a -lcudart_static'; do
    # shellcheck disable=SC2206
    line=(g++ -fuse-ld="$linker" -shared user.o -L"$(cuda_lib)" "-Wl,-rpath,$(cuda_lib)" $rest)
    "${line[@]}" -o plain.so
    succeeds cuweld "${line[@]}" -o libbase.so
    [ ! -s out ]
    same "$(outline libbase.so)" "$(outline plain.so)"
  done
done

# A library that leaves the runtime to its program gains none.
succeeds cuweld g++ -shared user.o libparts.a -o bare.so
[ ! -s out ]
readelf -d bare.so >out
says_not libcudart

# Its record lets a later link use its device code.
whole_line -shared base.o a.o b.o c.o link.o -o libbase.so
cuweld "${line[@]}"
main_of run_left run_base
program main.o left.o -lbase
one_image left_sets base_reads level
