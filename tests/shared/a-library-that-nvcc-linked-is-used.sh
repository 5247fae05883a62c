#!/usr/bin/env bash
. "$(dirname "$0")/../support/nvcc_libraries.sh"

base
sides
solo
loader
nvccs base base.o solo.o
main_of run_left run_right run_base run_solo
for linker in "${linkers[@]}"; do
  program -fuse-ld="$linker" main.o left.o right.o -lbase
  [ ! -s out ]
  one_image level left_sets right_reads base_reads solo
done

# Libraries that are loaded together with it: under a plain program, as plug-ins, and in a link that
# names it first or not at all.
for name in left right; do library $name $name.o -lbase; done
g++ main.o -L. -lleft -lright -lbase -Wl,-rpath,. -o app
for command in ./app './loader +./libright.so +./libleft.so run_left - run_right'; do
  read -ra command <<<"$command"
  works "${command[@]}"
  has_registered 'image . joined 4'
  one_image level left_sets right_reads base_reads
done
main_of run_left run_base
program main.o -lbase -lleft
one_image level left_sets base_reads
main_of run_left run_right
program -fuse-ld="${linkers[-1]}" main.o right.o -lleft
one_image level left_sets right_reads base_reads

# Its kernels launch others, so the program's image needs a device runtime of its own.
dc parent <<<'#include "run.cuh"
__device__ int read_level(); __global__ void child(int *out) { *out = read_level(); }
__global__ void parent(int *out) { child<<<1, 1>>>(out); } extern "C" int run_parent() { RUN(parent); }'
nvccs family base.o parent.o
main_of run_left run_parent
for linker in "${linkers[@]}"; do
  program -fuse-ld="$linker" main.o left.o -lfamily
  one_image level left_sets parent
done

# Host code names its variable.
dc setter <<<'extern __device__ int level; extern "C" int run_set() { int v = 42; return cudaMemcpyToSymbol(level, &v, 4) ? -1 : v; }'
main_of run_set run_base
program main.o setter.o -lbase
one_image level base_reads

# Once it is running, a plug-in can have only the code that touches no state.
stops ./loader +./libbase.so +./libleft.so
says libleft.so libbase.so 'already running'
dc plug <<<'#include "run.cuh"
__device__ int pure(int); __global__ void plug(int *out) { *out = pure(41); } extern "C" int run_plug() { RUN(plug); }'
library plug plug.o -lbase
works ./loader +./libbase.so run_solo +./libplug.so run_plug - run_solo
has_registered 'unload 2'
apart plug base_reads

# A link that shows no symbols, of a library that leaves its device link to the program.
ker -gencode=arch=compute_90,code=lto_90
edition() { dc dev -DBIAS="$1" <<<'__device__ int bias = BIAS; __device__ int twice(int x) { return 2 * x; }'; }
edition 2
whole_line -shared dev.o -o libdev.so
"${line[@]}"
main_of run_ker
program main.o ker.o -ldev
one_image ker bias
edition 3
"${line[@]}"
stops ./app
says 'libdev.so was rebuilt'

# Only its modules show that an image from LTO can answer a virtual call.
use_toolkit 13.1
virtual_pair -gencode=arch=compute_90,code=lto_90
dlink maker-link.o -dlto maker.o
relinks maker maker.o
virtual_pair
program main.o caller.o -lmaker
one_image make measure
