#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

echo 'static __global__ void kernel(int *p) { *p = N; } static int launched = (kernel<<<1, 1>>>(0), 1);' >kernel.cu
compile() { nvcc -w -arch=sm_90 -dc "${@:2}" -DN="$1" -o "$1.o"; }
compile 1 kernel.cu --frandom-seed=1
compile 2 kernel.cu --frandom-seed=1
fails cuweld dlink 1.o 2.o -o link.o
says '1.o and 2.o are different device code with one module id' --frandom-seed

# Both cures work.
compile 2 kernel.cu --frandom-seed=2
cuweld dlink 1.o 2.o -o link.o
echo '#include "kernel.cu"' >second.cu
compile 2 second.cu --frandom-seed=1
cuweld dlink 1.o 2.o -o link.o
