#pragma once
constexpr int SIDE = 16, PITCH = SIDE + 2, WIDTH = 2048;
__device__ void load_tile(float *tile, const float *grid);
__device__ float laplacian(const float *centre, int pitch);
__device__ void diffuse(float *tile, float rate);
