#include "curve.cuh"

__device__ float height(const Curve &curve, float x) {
  float distance = (x - curve.peak) * curve.width;
  return 1 / (1 + distance * distance);
}

__device__ float area(const Span &span) { return (span.to - span.from) * (span.left + span.right) / 2; }
