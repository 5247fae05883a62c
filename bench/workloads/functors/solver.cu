#include "library.cuh"

template <class Outer, class Inner>
__device__ Dual<float> Composed<Outer, Inner>::operator()(Dual<float> x) const {
  return outer(inner(x));
}

template <class Function> __device__ float descend(const Function &function, float start, int steps) {
  for (int s = 0; s < steps; s++) start -= 0.01f * function({start, 1}).slope;
  return start;
}

template __device__ float descend(const Model &, float, int);
