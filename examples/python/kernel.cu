#include "collatz.h"

__global__ void walk(unsigned *steps, unsigned count) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, taken = 0;
  if (i >= count) return;
  for (unsigned long long number = i + 1; number != 1; number = next_number(number)) taken++;
  steps[i] = taken;
}

const char *count_steps(unsigned *steps, unsigned count) {
  unsigned *device = nullptr;
  cudaError_t status = cudaMalloc(&device, count * sizeof *steps);
  if (status == cudaSuccess) {
    walk<<<count / 256 + 1, 256>>>(device, count);
    cudaMemcpy(steps, device, count * sizeof *steps, cudaMemcpyDeviceToHost);
    status = cudaGetLastError();
    cudaFree(device);
  }
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
