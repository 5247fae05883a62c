#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

ker
dc dev <<<'__device__ int bias = 2; __device__ int twice(int x) { return 2 * x; } extern "C" int hook() { return 1; }'
ar rcs libdev.a dev.o
host main <<<'__attribute__((weak)) int hook(void) { return 0; }'
host user <<<'int hook(void), run_ker(void); int main(void) { return hook() * 0 + (run_ker() != 42); }'
links main.o user.o ker.o libdev.a
says 'warning: libdev.a(dev.o), which only device code needs' '`hook`' main.o
