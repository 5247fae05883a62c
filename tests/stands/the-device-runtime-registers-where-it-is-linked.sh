#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

use_toolkit 13.1
solo -gencode arch=compute_90,code=lto_90
dc parent <<'END'
#include "run.cuh"
__global__ void child(int *out) { *out = 42; }
__global__ void parent(int *out) { child<<<1, 1, 0, cudaStreamTailLaunch>>>(out); }
extern "C" int run_parent() { RUN(parent); }
END
main_of run_solo run_parent
dlink lto.o -dlto solo.o
dlink link.o parent.o
CUWELD_RELINK=1 links main.o solo.o lto.o parent.o link.o
one_image parent cudartErrorTable

# Only the device link in the merged object takes the runtime out of its archive.
ld -r parent.o link.o -o merged.o
whole_line -shared merged.o -o libmerged.so
cuweld "${line[@]}"
readelf -n libmerged.so >out
says cuweld
