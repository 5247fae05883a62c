// A large kernel of double-precision chemistry, whose one call is outside its loop.
#include "../harness.cuh"

constexpr int SPECIES = 12, REACTIONS = 24;

__device__ double initial_temperature(int cell);

__global__ void react(float *out, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double temperature = initial_temperature(i), amount[SPECIES];
#pragma unroll
  for (int s = 0; s < SPECIES; s++) amount[s] = 0.5 + 0.04 * s;
  for (int step = 0; step < steps; step++) {
    double heat = 0, log_t = log(temperature);
#pragma unroll
    for (int r = 0; r < REACTIONS; r++) {
      double &a = amount[r % SPECIES], &b = amount[(5 * r + 1) % SPECIES], &c = amount[(7 * r + 3) % SPECIES];
      double rate = exp(0.02 * r * log_t - (3000 + 150 * r) / temperature);
      if (r % 6 == 0) rate *= pow(0.6, 1 / (1 + log10(a + b) * log10(a + b)));
      if (r % 8 == 3) rate /= sqrt(1 + c * c);
      double extent = 0.05 * rate * (a * b - c / (1 + 0.1 * r));
      a -= extent, b -= extent, c += extent, heat += (20 + r) * extent;
    }
    temperature += heat / (1 + 1e-4 * temperature);
  }
  out[i] = temperature * 1e-3 + amount[0] + amount[5];
}

int main() {
  const int count = 1 << 19;
  return measure(count, [](float *out) { react<<<count / 128, 128>>>(out, 16); });
}
