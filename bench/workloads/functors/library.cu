#include "library.cuh"

template <class T, int DEGREE> __device__ Dual<T> Polynomial<T, DEGREE>::operator()(Dual<T> x) const {
  Dual<T> sum = {coefficients[DEGREE], 0};
  for (int i = DEGREE - 1; i >= 0; i--)
    sum = {sum.value * x.value + coefficients[i], sum.slope * x.value + sum.value * x.slope};
  return sum;
}

template <class T> __device__ Dual<T> Squash<T>::operator()(Dual<T> x) const {
  T scale = rsqrt(1 + gain * x.value * x.value), sign = flipped ? -1 : 1;
  return {sign * x.value * scale, sign * x.slope * scale * scale * scale};
}

template struct Polynomial<float, 4>;
template struct Squash<float>;
