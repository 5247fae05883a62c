#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

# The first definition of a weak variable on the device link's line is the one that counts.
for name in one two; do
  dc $name <<END
#include "run.cuh"
inline __device__ int chosen = $([ $name = one ] && echo 42 || echo 7);
__global__ void $name(int *out) { *out = chosen; }
extern "C" int run_$name() { RUN($name); }
END
done
main_of run_one run_two
dlink link.o one.o two.o
CUWELD_RELINK=1 links main.o one.o two.o link.o
same_order=$(images app)
CUWELD_RELINK=1 links main.o two.o one.o link.o
same "$(images app)" "$same_order"
