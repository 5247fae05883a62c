#include "model.cuh"

static __device__ const float weights[3] = {1.0f / 3, 1.0f / 18, 1.0f / 36};
static __constant__ const int steps[DIRECTIONS][3] = {
    {0, 0, 0},  {1, 0, 0},  {-1, 0, 0}, {0, 1, 0},   {0, -1, 0}, {0, 0, 1},  {0, 0, -1},
    {1, 1, 0},  {-1, -1, 0}, {1, -1, 0}, {-1, 1, 0},  {1, 0, 1},  {-1, 0, -1}, {1, 0, -1},
    {-1, 0, 1}, {0, 1, 1},  {0, -1, -1}, {0, 1, -1}, {0, -1, 1}};

__device__ float3 velocity(int direction) {
  return make_float3(steps[direction][0], steps[direction][1], steps[direction][2]);
}

__device__ float weight(int direction) {
  const int *step = steps[direction];
  return weights[abs(step[0]) + abs(step[1]) + abs(step[2])];
}

__device__ int opposite(int direction) {
  static const char opposites[DIRECTIONS] = {0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15, 18, 17};
  return opposites[direction];
}

__device__ float polynomial(const float *coefficients, int count, float x) {
  float sum = 0;
  for (int i = 0; i < count; i++) sum = sum * x + coefficients[i];
  return sum;
}
