#include "rule.cuh"

__device__ float midpoint_rule(Integrand integrand, const void *context, int intervals) {
  float width = 1.0f / intervals, sum = 0;
  for (int i = 0; i < intervals; i++) sum += integrand((i + 0.5f) * width, context);
  return sum * width;
}
