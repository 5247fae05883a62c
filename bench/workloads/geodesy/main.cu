// A large kernel of double-precision trigonometry, with no call but the maths library's own.
#include "../harness.cuh"

constexpr int STATIONS = 6;

// The angle between two points of an ellipsoid, by three rounds of Vincenty's iteration.
static __device__ __forceinline__ double separation(double latitude, double other, double longitude) {
  const double flattening = 1 / 298.257223563;
  double u = atan((1 - flattening) * tan(latitude)), v = atan((1 - flattening) * tan(other));
  double lambda = longitude, angle = 0;
#pragma unroll
  for (int round = 0; round < 3; round++) {
    double sine = hypot(cos(v) * sin(lambda), cos(u) * sin(v) - sin(u) * cos(v) * cos(lambda));
    double cosine = sin(u) * sin(v) + cos(u) * cos(v) * cos(lambda), azimuth = cos(u) * cos(v) * sin(lambda) / sine;
    angle = atan2(sine, cosine);
    lambda = longitude + flattening * azimuth * (angle + flattening / 4 * (1 - azimuth * azimuth) * sine * cosine);
  }
  return angle;
}

__global__ void survey(float *out, int days) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double latitude = i % 997 * 1e-3, longitude = 0.5 + i % 613 * 1e-3, sum = 0;
  for (int day = 0; day < days; day++) {
#pragma unroll
    for (int s = 0; s < STATIONS; s++) sum += separation(latitude, -0.9 + 0.13 * s + 1e-3 * day, longitude + 0.2 * s);
    latitude += 1e-4 * sum;
  }
  out[i] = sum;
}

int main() {
  const int count = 1 << 19;
  return measure(count, [](float *out) { survey<<<count / 128, 128>>>(out, 4); });
}
