# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc library <<'END'
__device__ float dot(const float4 *p, const float4 *q) { float4 a = *p, b = *q; return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
__device__ int walk(const int *up, int n) { int mine = *up + n; return n ? walk(&mine, n - 1) + walk(up, n / 2) : mine; }
END
dc main <<'END'
#include <cooperative_groups.h>
__device__ float dot(const float4 *, const float4 *);
__device__ int walk(const int *, int);
template <bool waits> __global__ void sweep(float4 *p, float *out, int n) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 16; i++) sum += dot(p + threadIdx.x + i * n, p + threadIdx.x + i * 1024);
  *out = sum;
  if (waits) cooperative_groups::this_grid().sync();
}
__global__ void deep(int *out) { *out = walk(out, *out); }
const void *kernels[] = {(void *)sweep<true>, (void *)sweep<false>};
END
g++ -c -xc++ -I"$CUDA_HOME/include" -o host.o - <<'END'
#include <cuda_runtime.h>
extern const void *kernels[];
int main() {
  cudaDeviceProp gpu;
  float4 *p;
  int n = 1;
  void *words[] = {&p, &p, &n};
  cudaGetDeviceProperties(&gpu, 0);
  cudaMalloc(&p, 1 << 20);
  for (int i = 0; i < 2; i++)
    if (cudaLaunchCooperativeKernel(kernels[i], gpu.multiProcessorCount * gpu.maxThreadsPerMultiProcessor / 256, 256, words)) return 1;
  return cudaDeviceSynchronize();
}
END
optimized main.o library.o host.o
same "$(grep -c 'held to 32 registers.*a cooperative launch' out) $(grep -c note: out)" '2 1'
# Whatever the recursion needs, the other kernels keep their gain.
image ptx '2 kernels assembled as a whole program'
works ./app

# Without a sign from the host, only a kernel that waits for its grid is held.
optimized -shared main.o library.o
same "$(grep -c 'a cooperative launch' out)" 1
says 'sweep<true>'
