#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

diamond
dc top <<'END'
#include "run.cuh"
__device__ int read_level();
__global__ void top_reads(int *out) { *out = read_level(); }
extern "C" int run_top() { RUN(top_reads); }
END
library top top.o -Wl,--as-needed -lleft -lbase
main_of run_left run_top run_base
g++ main.o -L. -ltop -lleft -lbase -Wl,-rpath,. -o app
works ./app
one_image level left_sets top_reads base_reads

# Only device code needs the base, and --as-needed must not drop it.
main_of run_left
library left left.o -Wl,--as-needed -lbase
g++ main.o -L. -lleft -Wl,-rpath,. -o app
works ./app
one_image level left_sets
