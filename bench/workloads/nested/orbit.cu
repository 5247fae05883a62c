#include "orbit.cuh"

__device__ void advance(Complex &z, const Complex &c) {
  z = {z.real * z.real - z.imaginary * z.imaginary + c.real, 2 * z.real * z.imaginary + c.imaginary};
}

__device__ float norm(const Complex &z) { return z.real * z.real + z.imaginary * z.imaginary; }
