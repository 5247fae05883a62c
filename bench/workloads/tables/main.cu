// A lattice Boltzmann cell whose directions and weights are constant tables in another file.
#include "../harness.cuh"
#include "model.cuh"

__global__ void relax(float *out, int steps) {
  static const float viscosity_fit[6] = {0.001f, -0.004f, 0.01f, -0.03f, 0.1f, 0.6f};
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float f[DIRECTIONS], next[DIRECTIONS];
  for (int q = 0; q < DIRECTIONS; q++) f[q] = weight(q) * (1 + (i + q * q) % 17 * 0.01f);
  for (int step = 0; step < steps; step++) {
    float density = 0, x = 0, y = 0, z = 0;
    for (int q = 0; q < DIRECTIONS; q++) {
      float3 v = velocity(q);
      density += f[q], x += v.x * f[q], y += v.y * f[q], z += v.z * f[q];
    }
    float rate = polynomial(viscosity_fit, 6, density), speed = x * x + y * y + z * z;
    for (int q = 0; q < DIRECTIONS; q++) {
      float3 v = velocity(q);
      float along = v.x * x + v.y * y + v.z * z;
      next[q] = f[q] + rate * (weight(q) * (density + 3 * along + 4.5f * along * along - 1.5f * speed) - f[q]);
    }
    for (int q = 0; q < DIRECTIONS; q++) f[q] = next[opposite(q)];
  }
  out[i] = f[0] + f[1] + f[7];
}

int main() {
  const int count = 1 << 20;
  return measure(count, [](float *out) { relax<<<count / 256, 256>>>(out, 40); });
}
