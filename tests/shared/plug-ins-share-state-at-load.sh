#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

loader
main_of run_left run_right
for runtime in -lcudart -lcudart_static; do
  diamond $runtime
  g++ main.o -L. -lleft -lright -Wl,-rpath,. -o app
  for order in './app' './loader +./libright.so +./libleft.so run_left - run_right' \
    './loader +./libbase.so +./libleft.so +./libright.so - run_left +./libright.so run_right'; do
    read -ra command <<<"$order"
    # The stand-in reaches a static runtime only in files that are loaded at the start.
    if [[ $runtime == *static && $order == ./loader* ]]; then
      ! has_gpu || succeeds "${command[@]}"
      continue
    fi
    works "${command[@]}"
    has_registered 'image [0-9] joined 3'
    one_image level left_sets right_reads base_reads
  done
done

# One plug-in after its library needs no link at load, and the library outlives the plug-in.
diamond -lcudart
works ./loader +./libbase.so +./libleft.so run_left - run_base
one_image level left_sets base_reads
! grep joined registered || die "the linked image was passed over"

# Virtual calls, between plug-ins that meet only in their library.
cat >shape.cuh <<<'struct Shape { __device__ virtual int sides() const = 0; }; extern __device__ Shape *shape;'
dc core <<<'#include "shape.cuh"
__device__ Shape *shape;'
dc maker <<<'#include "run.cuh"
#include "shape.cuh"
struct Many : Shape { __device__ int sides() const override { return 42; } };
__global__ void make(int *out) { shape = new Many; *out = 42; } extern "C" int run_make() { RUN(make); }'
dc caller <<<'#include "run.cuh"
#include "shape.cuh"
__global__ void call(int *out) { *out = shape->sides(); } extern "C" int run_call() { RUN(call); }'
library core core.o
for name in maker caller; do library $name $name.o -lcore; done
works ./loader +./libcaller.so +./libmaker.so run_make - run_call
one_image make call
works ./loader +./libmaker.so +./libcaller.so - run_make +./libcaller.so run_call
one_image make call

# Plug-ins that share none of the library's state stay apart.
library both core.o base.o -lcudart
library caller caller.o -lboth
library left left.o -lboth
works ./loader +./libcaller.so +./libleft.so run_left
! grep joined registered || die "they were joined"
