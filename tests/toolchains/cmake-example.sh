#!/usr/bin/env bash
# The CMake example works with shared and static libraries, and with ccache as the launcher.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc cmake ninja ccache
succeeds cmake -S "$root/examples/cmake" -B b -G Ninja -DCMAKE_PREFIX_PATH="$build" \
  -DCMAKE_CUDA_ARCHITECTURES=90 \
  -DCMAKE_CUDA_COMPILER_LAUNCHER="$(command -v ccache)"
export CCACHE_DIR=$PWD/ccache
for shared in ON OFF; do
  succeeds cmake b -DBUILD_SHARED_LIBS=$shared
  succeeds cmake --build b
  says_not 'CUDA device code'
  works b/polynomial
  has_registered 'kernel _Z11find_valuesPi .*' 'kernel _Z11find_slopesPi .*' 'variable coefficients .*'
done
