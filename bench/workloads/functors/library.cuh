#pragma once
template <class T> struct Dual { T value, slope; };

template <class T, int DEGREE> struct Polynomial {
  T coefficients[DEGREE + 1];
  __device__ Dual<T> operator()(Dual<T> x) const;
};

template <class T> struct Squash {
  T gain;
  bool flipped;
  __device__ Dual<T> operator()(Dual<T> x) const;
};

template <class Outer, class Inner> struct Composed {
  const Outer &outer;
  const Inner &inner;
  __device__ Dual<float> operator()(Dual<float> x) const;
};

using Model = Composed<Squash<float>, Polynomial<float, 4>>;
template <class Function> __device__ float descend(const Function &function, float start, int steps);
