# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

# By the usual convention, rejoining the threads would lengthen this function's frame.
nvcc --version | grep -q 'release 12' && use_toolkit 13.1
dc main <<'END'
__device__ void sort(int *row, int low, int high) {
  if (low >= high) return;
  int pivot = row[high], i = low;
  for (int j = low; j < high; j++)
    if (row[j] < pivot) { int old = row[i]; row[i++] = row[j]; row[j] = old; }
  row[high] = row[i];
  row[i] = pivot;
  sort(row, low, i - 1);
  sort(row, i + 1, high);
}
__global__ void start(int *rows, int n) { sort(rows + threadIdx.x * n, 0, n - 1); }
int main() {
  int *rows, words[32 * 11];
  for (int i = 0; i < 32 * 11; i++) words[i] = (i % 11 * (i / 11 % 10 + 1) + i / 11) % 11;
  cudaMalloc(&rows, sizeof words);
  cudaMemcpy(rows, words, sizeof words, cudaMemcpyHostToDevice);
  start<<<1, 32>>>(rows, 11);
  if (cudaMemcpy(words, rows, sizeof words, cudaMemcpyDeviceToHost)) return 1;
  for (int i = 0; i < 32 * 11; i++)
    if (words[i] != i % 11) return 2;
}
END
optimized main.o
image ptx 'then linked'
says_not 'more stack'
works ./app
