#include "tile.cuh"

__device__ float laplacian(const float *centre, int pitch) {
  return centre[-1] + centre[1] + centre[-pitch] + centre[pitch] - 4 * centre[0];
}
