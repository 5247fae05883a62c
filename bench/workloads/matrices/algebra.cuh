#pragma once
__device__ void multiply(float *product, const float *matrix, const float *vector, int size);
__device__ void normalise(float *unit, const float *vector, int size);
