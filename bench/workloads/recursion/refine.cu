#include "curve.cuh"

__device__ float refine(const Curve &curve, Span span, int depth) {
  float middle = (span.from + span.to) / 2, value = height(curve, middle);
  Span lower = {span.from, middle, span.left, value}, upper = {middle, span.to, value, span.right};
  float halves = area(lower) + area(upper);
  if (depth == 0 || fabsf(halves - area(span)) < 1e-6f) return halves;
  return refine(curve, lower, depth - 1) + refine(curve, upper, depth - 1);
}
