# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc tables <<'END'
extern __constant__ const int gain[2] = {100, 0x1111};
extern __constant__ const int untouched[2] = {100, 0x2222};
__constant__ int __constants[2] = {100, 0x3333};
__device__ int second(const int *pair) { return pair[1]; }
__device__ void spoil(int *pair) { pair[1] = 3; }
__device__ int from_tables(int i) { return gain[i] + __constants[i]; }
__device__ int from_untouched(int i) { return untouched[i]; }
void tune() { int values[2] = {0, 1}; cudaMemcpyToSymbol(__constants, values, sizeof values); }
END
dc main <<'END'
__device__ int second(const int *), from_tables(int), from_untouched(int);
__device__ void spoil(int *);
void tune(), set_gain();
__device__ int results[4];
__device__ int changing(bool change) { static int pair[2] = {1, 0x4444}; if (change) spoil(pair); return second(pair); }
extern "C" __global__ void change() { changing(true); }
extern "C" __global__ void loaded() { results[0] = from_tables(1); results[1] = changing(false); }
extern "C" __global__ void folded() { static int pair[2] = {1, 0x5555}; results[2] = second(pair); results[3] = from_untouched(1); }
int main() {
  int got[4] = {};
  tune(), set_gain();
  change<<<1, 1>>>(), loaded<<<1, 1>>>(), folded<<<1, 1>>>();
  cudaMemcpyFromSymbol(got, results, sizeof got);
  return got[0] != 8 || got[1] != 3 || got[2] != 0x5555 || got[3] != 0x2222;
}
END
g++ -c -xc++ -I"$CUDA_HOME/include" -o setter.o - <<'END'
#include <cuda_runtime.h>
extern const int gain[2];
void set_gain() { int values[2] = {0, 7}; cudaMemcpyToSymbol(gain, values, sizeof values); }
END
optimized main.o tables.o setter.o
works ./app
machine_code loaded
same "$(grep -oF 'c[0x3]' out | wc -l)" 2
says LDG
machine_code folded
says_not LDG 'c[0x3]'

# A device-link step does not see the host's other files.
cuweld dlink -O main.o tables.o -o app
machine_code folded
says 'c[0x3]'
says_not LDG
