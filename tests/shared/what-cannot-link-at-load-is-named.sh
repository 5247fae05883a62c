#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/libraries.sh"

loader
core='__device__ int table[4]; extern "C" __device__ int get(int i) { return table[i]; }'
user='extern __device__ int table[4]; extern "C" __device__ int get(int);'
made() { dc "$1" "${@:3}" <<<"$2"; library "$1" "$1.o" -lcudart 2>/dev/null; }
plug() { dc "$1" "${@:3}" <<<"$user __global__ void $1(int *p) { *p = get(1) + table[2]; } $2"; library "$1" "$1.o" -lcore -lcudart; }
refused() { stops ./loader +./liba.so +./libb.so; says "$@" 'fix: '; }
made core "$core"
plug a ''
plug b ''

made core '__device__ int table[4];'
refused 'liba.so(a.cu) needs `get`'
made core "${core/int i/long i}"
refused '`get` has another prototype' 'libcore.so(core.cu)'
made core "${core/4/8}"
refused '`table` has another size'
made core "$core" -gencode arch=compute_80,code=sm_80
refused 'no architecture in common'
made core "$core" -gencode arch=compute_90,code=lto_90
refused 'only LTO-IR'
made core "$core"

pair() { plug a "$1"; plug b "${2:-$1}" "${@:3}"; }
pair '__device__ int helper() { return 1; }'
refused '`helper()` is defined twice' a.cu b.cu
weak='template <int N> __noinline__ __device__ int scale(int x) { return x * FACTOR; } static __global__ void k(int *p) { *p = scale<1>(*p); } static auto keep = k;'
pair "${weak/FACTOR/3}" "${weak/FACTOR/5}"
refused 'scale<1>(int)` has different code'
pair "${weak/FACTOR/3}"
works ./loader +./liba.so +./libb.so
pair '__constant__ char of_a[40000];' '__constant__ char of_b[40000];'
refused 'take 80000 bytes'
cub='
#include <cub/device/device_reduce.cuh>
void sum(int *p, size_t n) { cub::DeviceReduce::Sum(p, n, p, p, 1); }'
made core "$core" -arch=sm_80 -gencode arch=compute_90,code=sm_90
pair "$cub" ' ' -arch=sm_80
refused 'CUB and Thrust in ./liba.so(a.cu)' 'compute_80'

# A registered image is replaced only while that is safe. This driver says what STATE tells it to.
pair ''
echo 'int atoi(const char *); char *getenv(const char *); int cuCtxGetCurrent(void *p) { return atoi(getenv("STATE")); }' |
  gcc -shared -fPIC -xc - -Wl,-soname,libcuda.so.1 -o driver.so
if ! has_gpu; then
  STATE=3 works ./loader +./driver.so +./liba.so +./libb.so
  STATE=0 stops ./loader +./driver.so +./liba.so +./libb.so
  says 'CUDA has started' 'before the first call of CUDA'
  plug a '__managed__ int shared_with_host;'
  refused 'managed variables'
fi

diamond
has_gpu || exit 0
stops ./loader +./libleft.so run_left +./libright.so
says 'CUDA has started'
