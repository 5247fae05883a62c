#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

base -DSTART=1
sides
library base base.o
library right right.o -lbase
main_of run_right run_base
cuweld g++ main.o -L. -lright -lbase -Wl,-rpath,\$ORIGIN -o app

base -DSTART=42
library base base.o
CUWELD_VERBOSE=1 works ./app
says 'linked at load' 'libbase.so was rebuilt'
has_registered 'image 1 joined 2'
one_image level right_reads base_reads
succeeds cuweld inspect --summary app
says 'libbase.so was rebuilt' 'speed of -dc'

# A link that sees the new library gives one image that is linked already.
program main.o -lright -lbase
has_registered 'image 1 sm_90'
one_image level right_reads base_reads

# The linked image still fits if only other modules have changed.
solo
library base base.o solo.o
works ./app
has_registered 'image [12] sm_90'
one_image level right_reads base_reads
! grep joined registered || die "the linked image was passed over"

# A copy is never stale, and a plug-in that only copies still loads late, and unloads.
loader
dc plug <<<'#include "run.cuh"
__device__ int pure(int); __global__ void plug(int *out) { *out = pure(40); } extern "C" int run_plug() { RUN(plug); }'
library plug plug.o -lbase
cp base.cu old.cu
sed 's/x + 1/x + 2/' old.cu | dc base -DSTART=42
library base base.o
works ./loader +./libbase.so run_base +./libplug.so run_plug - run_base
has_registered 'image 2 joined 2' 'unload 2'

# Host code may name the library's variable, wherever that then is.
dc setter <<<'extern __device__ int level; extern "C" int run_set() { int v = 42; return cudaMemcpyToSymbol(level, &v, 4) ? -1 : 42; }'
main_of run_set run_base
program main.o setter.o -lbase
base -DSTART=5
library base base.o
works ./app
one_image level base_reads
