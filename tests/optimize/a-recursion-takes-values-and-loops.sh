# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

# Each range lies on the stack for the sake of a reference, so the compiler keeps both calls.
dc main <<'END'
struct Range { int low, high; };
__device__ int stop(const Range *range, int *sum);
extern "C" __device__ __noinline__ void split(const Range &given, int *sum) {
  Range range = given;
  if (stop(&range, sum)) return;
  Range left = {range.low, (range.low + range.high) / 2}, right = {left.high, range.high};
  split(left, sum);
  split(right, sum);
}
__device__ int sums[32];
extern "C" __global__ void start() { split({0, (int)threadIdx.x + 1}, sums + threadIdx.x); }
int main() {
  int got[32], wrong = 0;
  start<<<1, 32>>>();
  if (cudaMemcpyFromSymbol(got, sums, sizeof got)) return 1;
  for (int i = 0; i < 32; i++) wrong |= got[i] != i * (i + 1) / 2;
  return wrong;
}
END
dc stop <<'END'
struct Range { int low, high; };
__device__ int stop(const Range *range, int *sum) {
  if (range->high - range->low > 1) return 0;
  *sum += range->low;
  return 1;
}
END
optimized main.o stop.o
says_not 'keeps its plain code'
works ./app
machine_code 'start,split$1'
sed -i -n '/Function : split/,/RET/p' out
same "$(grep -c CALL out)" 1
says BSYNC
says_not ' LD.'
