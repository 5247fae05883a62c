// The library's interface, for C, C++ and Fortran callers.
#pragma once

enum { MATERIALS = 8 };

#ifdef __cplusplus
extern "C" {
#endif

// Each returns 0, or CUDA's error code.
int physics_set_densities(const float densities[MATERIALS]);
int physics_masses(float volume, float masses[MATERIALS]);

#ifdef __cplusplus
}
#endif

#ifdef __CUDACC__
extern __constant__ float density[MATERIALS];
__device__ float mass(int material, float volume);
#endif
