#!/usr/bin/env bash
# libcu++'s headers, and so Thrust's, leave weak variables in every module. No code reads them.
. "$(dirname "$0")/../support/libraries.sh"

for name in first second; do
  dc $name <<END
#include <cuda/std/utility>
#include "run.cuh"
__global__ void ${name}_writes(int *out) { *out = 42; }
extern "C" int run_$name() { RUN(${name}_writes); }
END
  library $name $name.o
done
cuweld inspect first.o >out
says 'defines variable'

main_of run_first run_second
succeeds cuweld g++ main.o -L. -lfirst -lsecond -Wl,-rpath,\$ORIGIN -o app
says_not cuweld
works ./app
same "$(grep -E '^kernel [^ ]*_writes' registered | awk '{ print $3 }' | sort -u | wc -l)" 2

# Nor does a program that opens both stop for state that would split.
loader
works ./loader +./libfirst.so run_first +./libsecond.so run_second
