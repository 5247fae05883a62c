#include "physics.h"

__constant__ float density[MATERIALS];

__device__ float mass(int material, float volume) { return density[material] * volume; }

int physics_set_densities(const float densities[MATERIALS]) {
  return cudaMemcpyToSymbol(density, densities, sizeof density);
}
