#pragma once
struct Complex { float real, imaginary; };
__device__ void advance(Complex &z, const Complex &c);
__device__ float norm(const Complex &z);
