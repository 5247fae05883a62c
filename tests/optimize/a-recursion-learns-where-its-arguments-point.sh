# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc walk <<'END'
struct Tables { const int *near, *far; };
__device__ void walk(Tables tables, int node, int *sum) {
  if (node >= 31 + threadIdx.y) return; // Threads may diverge here, so the plain frame has room to rejoin them too
  walk(tables, 2 * node + 1, sum);
  walk(tables, 2 * node + 2, sum);
  *sum += tables.near[node] + tables.far[0];
}
END
dc main <<'END'
struct Tables { const int *near, *far; };
__device__ void walk(Tables tables, int node, int *sum);
__global__ void start(int *data) {
  __shared__ int near[32];
  near[threadIdx.x] = threadIdx.x;
  __syncthreads();
  int sum = 0;
  walk({near, data}, 0, &sum);
  data[1] = sum;
}
int main() {
  int *data, words[2] = {100};
  cudaMalloc(&data, sizeof words);
  cudaMemcpy(data, words, sizeof words, cudaMemcpyHostToDevice);
  start<<<1, 32>>>(data);
  cudaMemcpy(words, data, sizeof words, cudaMemcpyDeviceToHost);
  return words[1] != 3100 + 465;
}
END
optimized main.o walk.o
works ./app
machine_code _Z5startPi,_Z4walk6TablesiPi
says LDS LDG
says_not ' LD.' ' ST.'
