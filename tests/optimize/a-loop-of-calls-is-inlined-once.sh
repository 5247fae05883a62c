# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

# Each function has one instruction by which its copies can be counted.
dc steps -lineinfo <<'END'
__device__ unsigned small(unsigned a) { return a * 5 + __popc(a); }
__device__ unsigned large(unsigned a) {
#pragma unroll
  for (unsigned i = 0; i < 40; i++) a = (a ^ a >> (i % 9 + 3)) * (2 * i + 77);
  return a + __popc(a);
}
END
dc main -lineinfo <<'END'
__device__ unsigned small(unsigned), large(unsigned);
template <unsigned step(unsigned), bool unrolls> __device__ unsigned chain(const unsigned *words, int count) {
  unsigned sum = 1;
  if (unrolls)
    for (int i = 0; i < count; i++) sum = step(sum + words[i]) + i;
  else
#pragma unroll 1
    for (int i = 0; i < count; i++) sum = step(sum + words[i]) + i;
  return sum;
}
__device__ unsigned words[32], sums[32];
__device__ int wrong;
extern "C" __global__ void fill() { words[threadIdx.x] = threadIdx.x * 2654435761u; }
extern "C" __global__ void of_small() { sums[threadIdx.x] = chain<small, true>(words, threadIdx.x - 2); }
extern "C" __global__ void of_large() { sums[threadIdx.x] = chain<large, true>(words, threadIdx.x - 2); }
extern "C" __global__ void check() { if (sums[threadIdx.x] != chain<large, false>(words, threadIdx.x - 2)) wrong = 1; }
int main() {
  int result = 1;
  fill<<<1, 32>>>();
  of_large<<<1, 32>>>();
  check<<<1, 32>>>();
  cudaMemcpyFromSymbol(&result, wrong, sizeof result);
  return result;
}
END
optimized main.o steps.o
works ./app
machine_code of_large
same "$(grep -c POPC out)" 1
machine_code of_small
[ "$(grep -c POPC out)" -ge 5 ] || die "a small body has lost its copies"
