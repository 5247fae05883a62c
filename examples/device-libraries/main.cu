// GEMM and Cholesky from NVIDIA's libmathdx, inlined into one kernel. docs/device-libraries.md has
// the commands that build it.
#include "kernel.cu"

int main() {
  double host[ORDER * ORDER], *matrix = nullptr;
  if (cudaMalloc(&matrix, sizeof host)) return puts("cannot set up the GPU"), 1;
  make_factor(host);
  cudaMemcpy(matrix, host, sizeof host, cudaMemcpyHostToDevice);
  refactor<<<1, THREADS>>>(matrix);
  cudaError_t error = cudaGetLastError();
  if (!error) error = cudaMemcpy(host, matrix, sizeof host, cudaMemcpyDeviceToHost);
  return error ? (puts(cudaGetErrorString(error)), 1) : check_factor(host);
}
