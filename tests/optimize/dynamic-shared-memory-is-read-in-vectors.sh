# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc main <<'END'
struct __attribute__((packed)) Row { signed char a; unsigned char b; short c; float d; long long e; };
__device__ Row make(int i);
__device__ long long sums[32];
extern "C" __global__ void mix(int count) {
  extern __shared__ Row rows[];
  rows[threadIdx.x] = make(threadIdx.x);
  __syncthreads();
  long long sum = 0;
#pragma unroll 1
  for (int i = 0; i < count; i++) {
    Row row = rows[threadIdx.x ^ i];
    sum = sum * 3 + row.a + row.b * 5 + row.c * 7 + (int)row.d + row.e;
  }
  sums[threadIdx.x] = sum;
}
int main() {
  long long got[32];
  mix<<<1, 32, 32 * sizeof(Row)>>>(4);
  if (cudaMemcpyFromSymbol(got, sums, sizeof got)) return 1;
  for (int t = 0; t < 32; t++) {
    long long sum = 0;
    for (int i = 0, n; n = t ^ i, i < 4; i++) sum = sum * 3 - n + (200 + n) * 5 - n * 7000 + n * 2 + n * 0x100000001;
    if (sum != got[t]) return 2;
  }
}
END
dc make <<'END'
struct __attribute__((packed)) Row { signed char a; unsigned char b; short c; float d; long long e; };
__device__ Row make(int i) { return {(signed char)-i, (unsigned char)(200 + i), (short)(-1000 * i), i * 2.f, i * 0x100000001}; }
END
optimized main.o make.o
works ./app
machine_code mix
same "$(grep -oE '(LDS|STS)[.A-Z0-9]*' out | xargs)" 'STS.128 LDS.128'
