#include "polynomial.cuh"

#include <cstdio>
#include <cstdlib>

__global__ void find_values(int *values) {
  int x = threadIdx.x, sum = 0;
  for (int i = 0; i < TERMS; i++) sum += coefficients[i] * power(x, i);
  values[x] = sum;
}

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "polynomial: %s\n", cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

int main() {
  constexpr int POINTS = 64;
  int results[2][POINTS], *device;
  check(set_coefficients({7, -5, 3, 2}));
  check(cudaMalloc(&device, sizeof results));
  find_values<<<1, POINTS>>>(device);
  launch_slopes(device + POINTS, POINTS);
  check(cudaGetLastError());
  check(cudaMemcpy(results, device, sizeof results, cudaMemcpyDeviceToHost));

  int wrong = 0;
  for (int x = 0; x < POINTS; x++) {
    wrong += results[0][x] != 7 - 5 * x + 3 * x * x + 2 * x * x * x;
    wrong += results[1][x] != -5 + 6 * x + 6 * x * x;
  }
  std::printf("%d of %d values and slopes are right\n", 2 * POINTS - wrong, 2 * POINTS);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
