#!/usr/bin/env bash
# The new driver's objects work wherever nvcc's do, though no archive's index shows them.
. "$(dirname "$0")/../support/lib.sh"
. "$root/tests/support/clang.sh"

use_clang 22
write_mixed_sources
echo '__device__ int absent(); __global__ void unused() { absent(); }' >unused.cu
for name in main part leaf unused; do clang_dc new $name.cu $name.o; done
nvcc_memo main-nvcc.o main.cu -dc -arch=sm_90 -Xcompiler -fPIC
nvcc_memo leaf-nvcc.o leaf.cu -dc -arch=sm_90 -Xcompiler -fPIC
ar rc libclang.a unused.o leaf.o part.o
ar rcT libthin.a unused.o leaf.o part.o
ar rc libmixed.a leaf-nvcc.o unused.o part.o
for line in 'main.o libclang.a' 'main-nvcc.o libthin.a' 'libmixed.a main.o' 'main.o libclang.a -no-pie -Wl,--gc-sections' \
  'main.o libclang.a -static' 'main.o libclang.a -fuse-ld='{gold,lld,mold}' -Wl,--gc-sections'; do
  # shellcheck disable=SC2086
  succeeds cuweld g++ $line -o app
  succeeds cuweld inspect --kernels app
  says 'add<2>'
  says_not unused
  [[ $line == *-static ]] || mixed_program_works ./app
done

ld -r part.o leaf.o leaf-nvcc.o -o twice.o
fails cuweld g++ main.o twice.o -o app
says 'offset(int)'
ld -r main.o part.o leaf-nvcc.o -o all.o
succeeds cuweld g++ all.o -o app
mixed_program_works ./app

succeeds cuweld g++ -shared part.o libclang.a -o libpart.so
for main in main.o main-nvcc.o; do
  succeeds cuweld g++ $main -L. -lpart -Wl,-rpath,"$PWD" -o app
  mixed_program_works ./app
done

# The device link alone serves a plain host link, and gives way once it is out of date.
succeeds cuweld dlink main.o part.o leaf.o -o link.o
g++ main.o part.o leaf.o link.o -L"$(cuda_lib)" -lcudart_static -o app
mixed_program_works ./app
succeeds cuweld -v g++ main.o part.o leaf.o link.o -o app
says 'kept the device link'
mixed_program_works ./app
ld -r link.o main.o -o merged.o
succeeds cuweld --relink g++ merged.o part.o leaf.o -o app
mixed_program_works ./app
same "$(grep -c '^image' registered)" 1

# The host's -flto puts the same code inside LLVM bitcode.
use_clang 19
for name in main part; do clang_dc new $name.cu $name-lto.o -flto; done
succeeds cuweld "$clang" -flto main-lto.o part-lto.o leaf-nvcc.o -o app
mixed_program_works ./app
succeeds cuweld inspect --kernels part-lto.o
says 'add<2>'
