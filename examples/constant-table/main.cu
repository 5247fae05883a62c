// Fills the library's table, and checks that its kernel and ours both see it.
#include "physics.h"

#include <cstdio>
#include <cstdlib>

__global__ void program_masses(float volume, float *out) {
  out[threadIdx.x] = mass(threadIdx.x, volume) + density[0];
}

static void check(int error) {
  if (!error) return;
  fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(cudaError_t(error)));
  exit(1);
}

int main() {
  float densities[MATERIALS], theirs[MATERIALS], ours[MATERIALS], *out;
  for (int m = 0; m < MATERIALS; m++) densities[m] = 1.5f + m;
  check(physics_set_densities(densities));
  check(physics_masses(2, theirs));
  check(cudaMalloc(&out, sizeof ours));
  program_masses<<<1, MATERIALS>>>(4, out);
  check(cudaGetLastError());
  check(cudaMemcpy(ours, out, sizeof ours, cudaMemcpyDeviceToHost));

  for (int m = 0; m < MATERIALS; m++) {
    if (theirs[m] == 2 * densities[m] && ours[m] == 4 * densities[m] + densities[0]) continue;
    printf("material %d: the library saw %g and the program %g\n", m, theirs[m], ours[m]);
    return 1;
  }
  puts("ok: both kernels saw the table");
}
