# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

cat >record.h <<'END'
struct __attribute__((packed)) Record { char tag; short count; int total; double weight; };
__device__ Record record_of(int x), doubled(Record record);
__device__ float product(float a, float b), scaled(float a, float b), fused(float a, float b, float c);
END
dc library <<'END'
#include "record.h"
__device__ Record record_of(int x) { return {char(x), short(3 * x), 70000 * x, x / 4.0}; }
__device__ Record doubled(Record record) { record.total *= 2; record.weight *= 2; return record; }
__device__ float product(float a, float b) { return a * b; }
__device__ float scaled(float a, float b) { return __fmul_rn(a, b); }
__device__ float fused(float a, float b, float c) { return __fmaf_rn(a, b, c); }
END
dc main <<'END'
#include "record.h"
extern "C" __global__ void pack(float *out, int x) {
  Record record = doubled(record_of(x));
  out[0] = record.tag + record.count + record.total + record.weight;
}
// The square has a last bit that rounding drops, and that a fused sum would keep.
extern "C" __global__ void round_first(float *out, float a, float b, float square) {
  out[1] = scaled(product(a, a), 1) - square;
  out[2] = fused(product(b, b), 1, -square);
}
int main() {
  float *out, results[3] = {1, 1, 1}, a = 1 + 0x1p-13f;
  cudaMalloc(&out, sizeof results);
  pack<<<1, 1>>>(out, 6);
  round_first<<<1, 1>>>(out, a, a, 1 + 0x1p-12f);
  cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  return results[0] != 840027 || results[1] != 0 || results[2] != 0;
}
END
optimized main.o library.o
works ./app
machine_code pack
says_not CALL STL LDL
machine_code round_first
says FMUL FADD
says_not CALL FFMA
