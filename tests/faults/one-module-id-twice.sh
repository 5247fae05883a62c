#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

cat >kernel.cu <<<'static __global__ void kernel(int *p) { *p = N; } __attribute__((weak)) void keep() {} template <int> void launch(); template <> inline void launch<N>() { kernel<<<1, 1>>>(nullptr); }'
cat >kernel.cu <<'END'
namespace { __global__ void kernel(int *p) { *p = N; } }
__device__ int first_symbol;
END
compile() { nvcc -arch=sm_90 -dc kernel.cu "$@"; }
compile -DN=1 -o one.o
compile -DN=2 -o two.o
fails cuweld dlink one.o two.o -o link.o
says 'one.o and two.o are different device code with one module id' --frandom-seed
