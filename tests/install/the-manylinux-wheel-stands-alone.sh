#!/usr/bin/env bash
. "$(dirname "$0")/../support/install.sh"

need python3 cmake make
sysroot=$(echo "$CUWELD_TOOLS"/sysroot/*/sysroot)
[ -d "$sysroot" ] || skip "no sysroot"
[ -d "$CUWELD_TOOLS/pip/nvidia" ] || skip "no pip toolkit"
CFLAGS=-pipe SKBUILD_CMAKE_BUILD_TYPE=None succeeds "$root/scripts/wheel" dist
tr '\n' ' ' <out | grep -qE 'following platform tag: "manylinux_2_(1[0-9]|2[0-8])_' || die "$(cat out)"

python3 -m venv --without-pip venv
succeeds python3 -m pip --python venv/bin/python install --no-index dist/cuweld-*-py3-none-manylinux_2_28_*.whl
ln -s "$CUWELD_TOOLS/pip/nvidia" venv/lib/python3*/site-packages
toolkit=$(realpath "$CUWELD_TOOLS/pip/nvidia/cu13")
in_venv=(env -i "PATH=$PWD/venv/bin:/usr/bin:/bin" "CUWELD_CACHE_DIR=$CUWELD_CACHE_DIR")

# Both libraries need the C library alone, and the oldest that the tag allows will do.
readelf -d venv/lib/libcuweld.so | grep NEEDED >out
says_not libelf libz liblz4 libxxhash libstdc++ libgcc
echo '#include <cuweld.h>
int main(void) { return !cuweld_link_create(0); }' >user.c
gcc user.c -Ivenv/include venv/lib/libcuweld.a -lm -o user
./user
same "$(nm -g --defined-only venv/lib/libcuweld.a | awk 'NF == 3 && $3 !~ /^cuweld_/')" ''
old=("$sysroot"/lib64/ld-linux-*.so.[0-9] --library-path "$sysroot/lib64")
LD_BIND_NOW=1 LD_PRELOAD=$PWD/venv/lib/libcuweld.so "${old[@]}" venv/bin/cuweld --version
LD_DEBUG=files succeeds "${old[@]}" "$PWD/venv/bin/cuweld" inspect dist/cuweld-*.whl
says 'whl: wheel;' lib/cuweld/{libzip.so.5,./libcrypto.so.3}

echo '__device__ int next(int x) { return x + 1; }' >next.cu
echo '__device__ int next(int);
__global__ void k(int x) { next(x); }
int main() { k<<<1, 1>>>(1); return cudaDeviceSynchronize(); }' >main.cu
# shellcheck disable=SC2016 # They are make's
printf 'app: main.o next.o\n\tnvcc $^ -cudart shared -o $@\n%%.o: %%.cu\n\tnvcc -dc $< -o $@\n' >Makefile
succeeds "${in_venv[@]}" cuweld make
works ./app

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
add_executable(app main.cu next.cu)
set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(app PRIVATE CUDA::cudart)
END
succeeds "${in_venv[@]}" cuweld cmake -B b
succeeds "${in_venv[@]}" cmake --build b
works b/app
ldd b/app >out
says "$toolkit/lib/libcudart.so.13"
