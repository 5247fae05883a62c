#pragma once
constexpr int DIRECTIONS = 19;
__device__ float3 velocity(int direction);
__device__ float weight(int direction);
__device__ int opposite(int direction);
__device__ float polynomial(const float *coefficients, int count, float x);
