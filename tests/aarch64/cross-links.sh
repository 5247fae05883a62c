#!/usr/bin/env bash
# The inputs choose the processor of each link.
. "$(dirname "$0")/../support/lib.sh"
. "$root/tests/support/aarch64.sh"
. "$root/tests/support/clang.sh"

use_arm_standin
write_mixed_sources
cross=(-dc -arch=sm_90 -ccbin aarch64-linux-gnu-g++)
for name in main part leaf; do nvcc_memo $name.o $name.cu "${cross[@]}" -Xcompiler -fPIC; done
ar rc libpart.a leaf.o part.o
arm=(aarch64-linux-gnu-g++ -L"$arm_cuda/lib")
mkdir linkers
ln -s "$(command -v ld.lld)" "$(command -v ld.mold)" linkers
for option in -fuse-ld={bfd,gold,lld,mold} -no-pie; do
  succeeds cuweld "${arm[@]}" -Blinkers "$option" main.o libpart.a -o app
  same "$(cat out)" ''
  mixed_program_works ./app
done
succeeds cuweld clang++-19 --target=aarch64-linux-gnu -L"$arm_cuda/lib" main.o libpart.a -o app
mixed_program_works ./app
succeeds cuweld "${arm[@]}" -Xnvcc -arch=sm_90 main.cu libpart.a -o app
mixed_program_works ./app

# A library with a static runtime calls it through thunks, and the program claims its modules.
succeeds cuweld "${arm[@]}" -shared part.o leaf.o -lcudart_static -o libpart.so
succeeds cuweld "${arm[@]}" main.o ./libpart.so -o app
mixed_program_works ./app

succeeds cuweld dlink main.o -L. -lpart -o link.o
"${arm[@]}" main.o link.o libpart.a -lcudart_static -o app
mixed_program_works ./app

# A toolkit from NVIDIA's installer has each processor's libraries under `targets`.
fails cuweld aarch64-linux-gnu-g++ main.o libpart.a -o app
says 'no libcudart for aarch64'
mkdir -p both/targets/{sbsa,x86_64}-linux
ln -s "$CUDA_HOME"/{bin,include,nvvm} both
ln -s "$arm_cuda/lib" both/targets/sbsa-linux
ln -s "$CUDA_HOME/lib" both/targets/x86_64-linux
succeeds cuweld --cuda-home both aarch64-linux-gnu-g++ main.o libpart.a -lcudart -o app
mixed_program_works ./app

echo 'int hits; __global__ void k() {} int *place() { return &hits; }' >fixed.cu
nvcc_memo fixed.o fixed.cu "${cross[@]}" -Xcompiler -fno-pie
fails cuweld "${arm[@]}" -shared fixed.o -o libfixed.so
says 'fixed.o cannot go into a shared library'
nvcc_memo other.o leaf.cu -dc -arch=sm_90 -Xcompiler -fPIC
fails cuweld dlink main.o part.o other.o -o link.o
says 'other.o is for x86_64, and the link is for aarch64'

# A link that needs nothing from cuweld gets nothing.
echo '__global__ void k() {} int main() { k<<<1, 1>>>(); }' >whole.cu
nvcc_memo whole.o whole.cu -c -arch=sm_90 -ccbin aarch64-linux-gnu-g++
"${arm[@]}" whole.o -lcudart_static -o plain
succeeds cuweld "${arm[@]}" whole.o -lcudart_static -o app
cmp plain app

home=$CUDA_HOME
use_clang 19
clang_dc new part.cu part-clang.o --target=aarch64-linux-gnu
succeeds cuweld --cuda-home "$home" "${arm[@]}" main.o part-clang.o leaf.o -lcudart_static -o app
mixed_program_works ./app
