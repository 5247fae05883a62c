// A tile in shared memory, which functions in other files reach by pointer and guard with barriers.
#include "../harness.cuh"
#include "tile.cuh"

__global__ void fill(float *grid) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  grid[i] = i % 251 * 0.01f;
}

__global__ void smooth(float *out, const float *grid, int steps) {
  __shared__ float tile[PITCH * PITCH];
  load_tile(tile, grid);
  for (int s = 0; s < steps; s++) diffuse(tile, 0.2f);
  int x = blockIdx.x * SIDE + threadIdx.x, y = blockIdx.y * SIDE + threadIdx.y;
  out[y * WIDTH + x] = tile[(threadIdx.y + 1) * PITCH + threadIdx.x + 1];
}

int main() {
  const int count = WIDTH * WIDTH;
  float *grid;
  check(cudaMalloc(&grid, count * sizeof *grid), "cudaMalloc");
  fill<<<count / 256, 256>>>(grid);
  return measure(count, [=](float *out) {
    smooth<<<dim3(WIDTH / SIDE, WIDTH / SIDE), dim3(SIDE, SIDE)>>>(out, grid, 100);
  });
}
