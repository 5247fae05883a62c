#!/usr/bin/env bash
# Each compiler's host code launches the other's kernels, though they name a kernel's stub differently.
. "$(dirname "$0")/../support/lib.sh"
. "$root/tests/support/clang.sh"

use_clang 19
cat >kernels.cu <<'END'
__device__ int total;
namespace v1 { __global__ void add(int x) { total += x; } }
extern "C" __global__ void twice() { total *= 2; }
int read_total() { int got = 0; cudaMemcpyFromSymbol(&got, total, sizeof got); return got; }
END
cat >main.cu <<'END'
namespace v1 { __global__ void add(int x); }
extern "C" __global__ void twice();
int read_total();
int main() { v1::add<<<1, 1>>>(21); twice<<<1, 1>>>(); return read_total() != 42; }
END
for name in kernels main; do nvcc_memo $name-nvcc.o $name.cu -dc -arch=sm_90 -Xcompiler -fPIC; done
clang_dc new kernels.cu kernels-clang.o
# With -fgpu-rdc, clang declares another file's kernel as a function, which fails under its own link too.
clang_dc old main.cu main-clang.o -fno-gpu-rdc
ar rc libclang.a kernels-clang.o
address() { nm app | sed -n "s/ . $1\$//p"; }
for line in 'main-clang.o kernels-nvcc.o' 'main-nvcc.o libclang.a'; do
  for linker in bfd gold lld mold; do
    # shellcheck disable=SC2086
    succeeds cuweld g++ $line -fuse-ld=$linker -o app
    works ./app
    has_registered 'kernel _ZN2v13addEi 1' 'kernel twice 1'
    [ -n "$(address twice)" ]
    same "$(address twice)" "$(address __device_stub__twice)"
    same "$(address _ZN2v13addEi)" "$(address _ZN2v118__device_stub__addEi)"
  done
done
