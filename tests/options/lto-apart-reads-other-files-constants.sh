#!/usr/bin/env bash
# nvlink -dlto -r gives such a read no relocation, and a bank that does not exist.
. "$(dirname "$0")/../support/modules.sh"
. "$root/tests/support/codegen.sh"

lto=(-gencode 'arch=compute_90,code=lto_90')
dc table "${lto[@]}" <<<'__constant__ int first[3] = {7, 7, 7}, table[2] = {1, 42};'
dc reader "${lto[@]}" --fmad=false <<'END'
#include "run.cuh"
extern __constant__ int table[2];
extern "C" __global__ void reader(int *out) { *out = table[1]; }
extern "C" int run_reader() { RUN(reader); }
END
main_of run_reader
links main.o table.o reader.o
says 'differ in -fmad'
sass app reader
says 'c[0x3]'
