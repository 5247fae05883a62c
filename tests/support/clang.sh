# shellcheck shell=bash disable=SC2154
# For the tests of objects from clang's own CUDA compiler. Source it after lib.sh.

# use_clang VERSION: sets $clang, and lays CUDA 12.9 out in the folder `kit` as clang expects it.
use_clang() {
  clang=clang++-$1
  [ "$1" != 22 ] || clang=$CUWELD_TOOLS/clang-22/bin/clang++
  need "$clang"
  use_toolkit 12.9
  [ ! -d kit ] || return 0
  mkdir kit
  ln -s "$CUDA_HOME"/{bin,nvvm,targets/x86_64-linux/include} kit
  ln -s "$(cuda_lib)" kit/lib64
  # This small prelude replaces CUDA's own headers, which would take most of each test's time.
  cat >kit/prelude.h <<'END'
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
struct dim3 { unsigned x, y = 1, z = 1; dim3(unsigned x) : x(x) {} };
extern "C" {
int __cudaPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
int cudaMemcpyFromSymbol(void *, const void *, unsigned long, unsigned long = 0, int = 2);
int cudaMemcpyToSymbol(const void *, const void *, unsigned long, unsigned long = 0, int = 1);
}
template <class T> int cudaMemcpyFromSymbol(void *to, const T &from, unsigned long size) {
  return cudaMemcpyFromSymbol(to, (const void *)&from, size, 0);
}
template <class T> int cudaMemcpyToSymbol(const T &to, const void *from, unsigned long size) {
  return cudaMemcpyToSymbol((const void *)&to, from, size, 0);
}
END
}

# clang_dc DRIVER SOURCE OUTPUT [OPTION...]: compiles relocatable device code with clang's `old` or
# `new` offload driver.
clang_dc() {
  local driver=--offload-new-driver
  [ "$1" = new ] || driver=--no-offload-new-driver
  succeeds "$clang" --cuda-path=kit -nogpuinc -nogpulib -include kit/prelude.h -w -std=c++17 -O1 -fPIC \
    -Xclang -target-sdk-version=12.4 --offload-arch=sm_90 -fgpu-rdc "$driver" -c "$2" -o "$3" "${@:4}"
}

# Writes three sources that both nvcc and clang can compile. main.cu calls into part.cu, and only
# device code needs leaf.cu.
write_mixed_sources() {
  cat >shared.h <<'END'
extern __device__ int counter;
extern __constant__ int factors[2];
__device__ int scale(int), offset(int);
template <int N> __global__ void add() { counter += N; }
int part_runs();
END
  cat >leaf.cu <<'END'
__device__ int offset(int x) { return x + 1; }
END
  cat >part.cu <<'END'
#include "shared.h"
__device__ int counter = 5;
__constant__ int factors[2] = {1, 1};
static __device__ int own = 7;
// clang leaves the variable undefined if a kernel uses it before host code does.
static void read_own(int *to) { cudaMemcpyFromSymbol(to, own, sizeof *to); }
__device__ int scale(int x) { return offset(x * factors[1]); }
static __global__ void step() { own += counter; }
int part_runs() {
  int given[2] = {0, 3}, got = 0;
  cudaMemcpyToSymbol(factors, given, sizeof given);
  add<2><<<1, 1>>>();
  step<<<1, 1>>>();
  read_own(&got);
  return got;
}
END
  cat >main.cu <<'END'
#include "shared.h"
__device__ int result;
static __global__ void step() { result = scale(counter); }
int main() {
  int first = part_runs(), second = 0;
  add<2><<<1, 1>>>();
  step<<<1, 1>>>();
  cudaMemcpyFromSymbol(&second, result, sizeof second);
  return first != 14 || second != 28;
}
END
}

# mixed_program_works COMMAND...: checks that the program from those sources works, and registers
# all that they define.
mixed_program_works() {
  works "$@"
  has_registered 'variable counter 1' 'variable factors 1' 'variable result 1' 'variable .*own.* 1' 'kernel _Z3addILi2EEvv 1'
  same "$(grep -c '^kernel .*step.* 1' registered)" 2
}
