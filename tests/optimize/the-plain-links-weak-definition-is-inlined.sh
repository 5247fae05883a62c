# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

# CUDA 13.1 takes the weak function that needs fewer registers, and CUDA 12.9 the first.
dc hungry <<'END'
inline __device__ __noinline__ int version(volatile int *p) {
  int v[48];
#pragma unroll
  for (int i = 0; i < 48; i++) v[i] = p[i];
#pragma unroll
  for (int i = 48; i--;) p[1] = v[i];
  return p[0] = 0x5a5a1;
}
extern "C" __global__ void one(int *p) { p[2] = version(p); }
void launch(int *p) { one<<<1, 1>>>(p); }
END
dc frugal <<'END'
#include <cstdio>
inline __device__ __noinline__ int version(volatile int *p) { return p[0] = 0x5a5a2; }
extern "C" __global__ void two(int *p) { p[3] = version(p); }
void launch(int *p);
int main() {
  int *p, got[4] = {};
  cudaMalloc(&p, 256);
  launch(p);
  two<<<1, 1>>>(p);
  cudaMemcpy(got, p, sizeof got, cudaMemcpyDeviceToHost);
  printf("%x %x\n", got[2], got[3]);
  return !got[2] || got[2] != got[3];
}
END

marks() { od -An -v -tx4 "$1" | grep -oE '0005a5a[12]' | sort -u | xargs; }
for order in 'hungry.o frugal.o' 'frugal.o hungry.o'; do
  read -ra objects <<<"$order"
  cuweld dlink -cubin "${objects[@]}" -o plain.cubin
  succeeds cuweld dlink -O -v -cubin "${objects[@]}" -o fast.cubin
  image ptx '2 calls inlined'
  [[ $(marks plain.cubin) == 0005a5a[12] ]]
  same "$(marks fast.cubin)" "$(marks plain.cubin)"

  succeeds cuweld g++ "${objects[@]}" -L"$(cuda_lib)" -lcudart -Wl,-rpath,"$(cuda_lib)" -o plain
  optimized "${objects[@]}"
  image ptx 'hungry.o, frugal.o$|frugal.o, hungry.o$'
  works ./app
  if has_gpu; then same "$(./app)" "$(./plain)"; fi
done
