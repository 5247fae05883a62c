# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc tables <<'END'
namespace lattice { static __device__ const double weights[3] = {0.5, 0.25, 0.125}; }
static __constant__ const short steps[2][3] = {{0, 1, -1}, {2, -2, 3}};
__device__ double weight(int i) { return lattice::weights[i]; }
__device__ int step(int i) { return steps[i / 3][i % 3]; }
__device__ int opposite(int i) { static const char others[3] = {0, 2, 1}; return others[i]; }

// None of these three is what its initial value says.
static __device__ int changed[2] = {1, 2};
static __constant__ const int forced[2] = {3, 4};
__device__ int &counter(int i) { static int counters[2] = {5, 6}; return counters[i]; }
__device__ int changing(int i) { return __ldg(&changed[i]) + forced[i] + counter(i); }
void change() {
  const int values[2] = {100, 200};
  cudaMemcpyToSymbol(changed, values, sizeof values);
  cudaMemcpyToSymbol(forced, values, sizeof values);
}
END
dc main <<'END'
__device__ double weight(int);
__device__ int step(int), opposite(int), &counter(int), changing(int);
void change();
extern "C" __global__ void folded(int *out) {
  static const int own[3] = {7, 8, 9};
  out[0] = step(4) * 1000 + step(opposite(1)) * 100 + own[0] + own[step(1) + 1] + (int)(1 / weight(2));
}
extern "C" __global__ void count() { counter(1) = 50; }
extern "C" __global__ void loaded(int *out) { out[1] = changing(1); }
int main() {
  int *out, results[2] = {};
  cudaMalloc(&out, sizeof results);
  change();
  folded<<<1, 1>>>(out);
  count<<<1, 1>>>();
  loaded<<<1, 1>>>(out);
  cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  return results[0] != -2076 || results[1] != 450;
}
END
optimized main.o tables.o
works ./app
machine_code folded
says_not LDG 'LD.' 'c[0x3]' MUFU
machine_code loaded
same "$(grep -c LDG out)" 2
says 'c[0x3]'
