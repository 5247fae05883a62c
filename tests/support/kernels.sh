# shellcheck shell=bash
# Sources for the tests of compilers and build systems, which source this in place of lib.sh.
# shellcheck source=tests/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Writes two CUDA sources, and a main program in each of C, C++ and Fortran. The kernel in use.cu
# needs a function and a table from table.cu, and run_kernels() returns 0 if it ran rightly.
kernel_sources() {
  cat >table.cu <<'EOF'
__constant__ int table[2] = {20, 2};
__device__ int twice(int x) { return 2 * x; }
EOF
  cat >use.cu <<'EOF'
extern __constant__ int table[2];
__device__ int twice(int);
__device__ int answer;
extern "C" __global__ void use() { answer = twice(table[0]) + table[1]; }
extern "C" int run_kernels() {
  int got = 0;
  use<<<1, 1>>>();
  return cudaMemcpyFromSymbol(&got, answer, sizeof got) != cudaSuccess || got != 42;
}
EOF
  echo 'int run_kernels(void); int main(void) { return run_kernels(); }' >main.c
  echo 'extern "C" int run_kernels(); int main() { return run_kernels(); }' >main.cpp
  cat >main.f90 <<'EOF'
interface
  integer function run_kernels() bind(c)
  end function
end interface
if (run_kernels() /= 0) stop 1
end
EOF
}

# Writes the same sources, and builds table.o, use.o and libkernels.a from them.
kernel_archive() {
  kernel_sources
  for name in table use; do nvcc_memo $name.o $name.cu -dc -Xcompiler -fPIC -arch=sm_90; done
  ar rcs libkernels.a table.o use.o
}

# runs_kernels COMMAND...: checks that a program from those sources works.
runs_kernels() {
  works "$@"
  has_registered 'kernel use [0-9]+' 'variable table [0-9]+'
}

use_intel() {
  [ -x "$CUWELD_TOOLS/intel/bin/icx" ] || skip "no icx"
  PATH=$PATH:$CUWELD_TOOLS/intel/bin
}
