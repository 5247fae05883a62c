#pragma once

constexpr int TERMS = 4;

// In the library `coefficients`.
extern __constant__ int coefficients[TERMS];
cudaError_t set_coefficients(const int (&values)[TERMS]);
__device__ int power(int base, int exponent);

// In the library `slope`: the derivative at 0, 1, ... count - 1.
void launch_slopes(int *slopes, int count);
