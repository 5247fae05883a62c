#pragma once
constexpr int POINTS = 16;
__device__ void transform(float2 *data);
