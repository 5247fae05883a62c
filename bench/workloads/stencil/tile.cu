#include "tile.cuh"

__device__ void load_tile(float *tile, const float *grid) {
  for (int at = threadIdx.y * SIDE + threadIdx.x; at < PITCH * PITCH; at += SIDE * SIDE) {
    int x = (blockIdx.x * SIDE + at % PITCH + WIDTH - 1) % WIDTH;
    int y = (blockIdx.y * SIDE + at / PITCH + WIDTH - 1) % WIDTH;
    tile[at] = grid[y * WIDTH + x];
  }
  __syncthreads();
}

__device__ void diffuse(float *tile, float rate) {
  float *centre = tile + (threadIdx.y + 1) * PITCH + threadIdx.x + 1;
  float next = *centre + rate * laplacian(centre, PITCH);
  __syncthreads();
  *centre = next;
  __syncthreads();
}
