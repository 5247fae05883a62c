# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc state <<<'__device__ int &limit() { static int value = 100; return value; }'
dc set <<'END'
__device__ int &limit();
__global__ void set_limit(int value) { limit() = value; }
void change() { set_limit<<<1, 1>>>(7); }
END
dc main <<'END'
__device__ int &limit();
void change();
extern "C" __global__ void get_limit(int *out) { *out = limit(); }
int main() {
  int *out, result = 0;
  cudaMalloc(&out, sizeof result);
  change();
  get_limit<<<1, 1>>>(out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return result != 7;
}
END
optimized main.o set.o state.o
works ./app
machine_code get_limit
says LDG
