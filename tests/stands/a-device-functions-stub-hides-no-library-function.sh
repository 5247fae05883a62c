#!/usr/bin/env bash
# nvcc's host stub for a __device__ function exits, and the linker prefers it to the C library's.
. "$(dirname "$0")/../support/modules.sh"

dc net <<'END'
extern "C" __device__ unsigned ntohl(unsigned x) { return __byte_perm(x, 0, 0x0123); }
extern "C" __device__ unsigned htonl(unsigned x) { return __byte_perm(x, 0, 0x0123); }
extern "C" __host__ __device__ unsigned short ntohs(unsigned short) { return 7; }
END
dc ker <<'END'
#include "run.cuh"
extern "C" __device__ unsigned ntohl(unsigned);
__global__ void ker(int *out) { *out = ntohl(42 << 24); }
extern "C" int run_ker() { RUN(ker); }
END
host calls -fno-builtin <<'END'
unsigned ntohl(unsigned), htonl(unsigned);
unsigned short ntohs(unsigned short);
int main(void) { return ntohl(1) != 1 << 24 || htonl(1) != 1 << 24 || ntohs(1) != 7; }
END
runtime=("-L$(cuda_lib)" -lcudart_static)

succeeds cuweld g++ calls.o ker.o net.o -o app
says 'a call of `ntohl` from calls.o now reaches libc.so.6' 'the same holds for `htonl` of net.o'
./app

# The build's device link stays, whichever the linker.
nvcc -arch=sm_90 -dlink ker.o net.o -o link.o
ar rcs libnet.a net.o
g++ calls.o ker.o link.o libnet.a "${runtime[@]}" -o app
fails ./app
for linker in "${linkers[@]}"; do
  succeeds cuweld g++ -fuse-ld="$linker" calls.o ker.o link.o libnet.a "${runtime[@]}" -o app
  same "$(grep -c 'cuweld:' out)" 1
  ./app
done
main_of run_ker
objcopy --redefine-sym main=unused calls.o caller.o
links main.o caller.o ker.o link.o net.o "${runtime[@]}"

# Without -dc, and where the compiler has folded the two stubs into one.
for pic in -fPIC -fPIC,-fno-semantic-interposition; do
  nvcc_memo whole.o net.cu -c -O2 -arch=sm_90 -Xcompiler "$pic"
  succeeds cuweld g++ calls.o whole.o "${runtime[@]}" -o app
  ./app
done

# The caller is a shared library, or a program that loads the library with the stub.
gcc -shared calls.o -o libcalls.so
succeeds cuweld g++ "$PWD/libcalls.so" whole.o "${runtime[@]}" -o app
./app
succeeds cuweld g++ -shared whole.o "${runtime[@]}" -o libnet.so
g++ calls.o "$PWD/libnet.so" -o app
./app

# Where no host code calls the function, the link is the plain linker's.
g++ main.o ker.o link.o net.o "${runtime[@]}" -o plain
links_quietly main.o ker.o link.o net.o "${runtime[@]}"
cmp plain app
