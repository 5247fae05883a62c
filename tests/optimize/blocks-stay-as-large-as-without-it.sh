# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc mix <<'END'
__device__ unsigned mix(unsigned *words, int count, unsigned key) {
  for (int i = 0; i < count; i++) key = words[i] = words[i] * key + i;
  return key;
}
END
dc main <<'END'
__device__ unsigned mix(unsigned *words, int count, unsigned key);
__device__ __forceinline__ void work(unsigned *out, int rounds) {
  unsigned words[100], key = threadIdx.x;
#pragma unroll
  for (int i = 0; i < 100; i++) words[i] = key + i;
#pragma unroll 1
  for (int i = 0; i < rounds; i++) key = mix(words, 100, key);
  out[threadIdx.x] = key;
}
extern "C" __global__ void unbounded(unsigned *out, int rounds) { work(out, rounds); }
extern "C" __global__ void __launch_bounds__(128) bounded(unsigned *out, int rounds) { work(out, rounds); }
int main() {
  unsigned *out;
  cudaMalloc(&out, 4096);
  unbounded<<<1, 1024>>>(out, 3);
  if (cudaGetLastError()) return 1;
  bounded<<<1, 256>>>(out, 3);
  return cudaGetLastError() == cudaSuccess || cudaDeviceSynchronize();
}
END
optimized main.o mix.o
image ptx '2 calls inlined, 2 stack slots moved to registers'
# shellcheck disable=SC2016
says 'kernel `unbounded` is held to 64 registers'
same "$(grep -c 'is held to' out)" 1
works ./app
