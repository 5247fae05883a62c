#include "physics.h"

__global__ void library_masses(float volume, float *out) {
  out[threadIdx.x] = density[threadIdx.x] * volume;
}

int physics_masses(float volume, float masses[MATERIALS]) {
  float *out;
  if (cudaError_t error = cudaMalloc(&out, MATERIALS * sizeof *out)) return error;
  library_masses<<<1, MATERIALS>>>(volume, out);
  cudaMemcpy(masses, out, MATERIALS * sizeof *out, cudaMemcpyDeviceToHost);
  cudaFree(out);
  return cudaGetLastError();
}
