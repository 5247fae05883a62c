#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

cat >count.cuh <<<'inline __device__ int count;'
dc writer -std=c++17 <<'END'
#include "count.cuh"
#include "run.cuh"
__global__ void writes(int *out) { *out = count = 42; }
extern "C" int run_writer() { RUN(writes); }
END
dc reader -std=c++17 <<'END'
#include "count.cuh"
#include "run.cuh"
__global__ void reads(int *out) { *out = count; }
extern "C" int run_reader() { RUN(reads); }
END
main_of run_writer run_reader
library writer writer.o
program main.o reader.o -lwriter
one_image writes reads
