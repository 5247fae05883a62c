#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

base -DSTART=42
loader
dc plug <<'END'
#include "run.cuh"
__device__ int pure(int);
__global__ void plug(int *out) { *out = pure(41); }
extern "C" int run_plug() { RUN(plug); }
END
library base base.o
library plug plug.o -lbase
works ./loader +./libbase.so run_base +./libplug.so run_plug - run_base +./libplug.so run_plug
has_registered 'variable level 1' 'kernel _Z4plugPi 2' 'unload 2'
