# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc library <<'END'
__device__ unsigned poll(unsigned x) { return __ballot_sync(~0u, x & 1); }
extern "C" __device__ unsigned climb(const unsigned *from, unsigned *to, unsigned depth) {
  if (!depth) return *from;
  *to = *to * 5 + from[1];
  unsigned below = climb(from, to, depth - 1);
  return below * 3 + climb(to, to, 0);
}
END
dc main <<'END'
__device__ unsigned poll(unsigned x);
extern "C" __device__ unsigned climb(const unsigned *from, unsigned *to, unsigned depth);
__device__ unsigned out[64];
extern "C" __global__ void vote() { out[threadIdx.x] = poll(threadIdx.x | 127); }
extern "C" __global__ void walk() {
  __shared__ unsigned near[32];
  near[threadIdx.x] = poll(threadIdx.x) & 15;
  __syncthreads();
  unsigned own = 1, sum = climb(near, &own, threadIdx.x % 2);
  out[32 + threadIdx.x] = sum + near[threadIdx.x];
}
int main() {
  unsigned got[64];
  vote<<<1, 32>>>();
  walk<<<1, 32>>>();
  return cudaMemcpyFromSymbol(got, out, sizeof got) || got[0] != ~0u || got[32] != 20 || got[33] != 55;
}
END
# An option for nvlink rules out a whole program.
CUWELD_XNVLINK=--suppress-stack-size-warning optimized main.o library.o
image ptx 'then linked'
says_not 'keeps its plain code'
works ./app
machine_code vote
says VOTE
says_not '!PT'
machine_code walk,climb
sed -i -n '/Function : climb/,/RET/p' out
says BSYNC
