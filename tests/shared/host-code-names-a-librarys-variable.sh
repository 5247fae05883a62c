#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

base
dc setter <<'END'
extern __device__ int level;
extern "C" int run_set() { int value = 42; return cudaMemcpyToSymbol(level, &value, sizeof value) ? -1 : value; }
END
main_of run_set run_base
library base base.o
program main.o setter.o -lbase
one_image level base_reads
