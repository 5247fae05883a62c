#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

cat >shape.cuh <<<'struct Shape { __device__ virtual int sides() const = 0; }; Shape **make_shape();'
dc maker <<'END'
#include "shape.cuh"
struct Many : Shape { __device__ int sides() const override { return 42; } };
__global__ void make(Shape **place) { *place = new Many; }
Shape **make_shape() { Shape **place = nullptr; if (!cudaMalloc(&place, 8)) make<<<1, 1>>>(place); return place; }
END
dc caller <<'END'
#include "run.cuh"
#include "shape.cuh"
__device__ Shape **shape;
__global__ void call(int *out) { *out = (*shape)->sides(); }
extern "C" int run_call() { Shape **made = make_shape(); cudaMemcpyToSymbol(shape, &made, 8); RUN(call); }
END
main_of run_call
library maker maker.o
library caller caller.o -lmaker
program main.o caller.o -lmaker
one_image make call
program main.o -lcaller
one_image make call
