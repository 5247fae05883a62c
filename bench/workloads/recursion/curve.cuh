#pragma once
struct Curve { float peak, width; };
struct Span { float from, to, left, right; };
__device__ float height(const Curve &curve, float x);
__device__ float area(const Span &span);
__device__ float refine(const Curve &curve, Span span, int depth);
