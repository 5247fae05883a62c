// A recursive template in its kernel's own file, which calls nothing else but the maths library. It takes its
// arguments by reference, and divides in double precision with directed rounding.
#include "../harness.cuh"

template <class T> struct Range { T low, high; };
template <class T> struct Found { T sum; int count; };

template <class T> __device__ Range<T> operator-(const Range<T> &a, const Range<T> &b) {
  return {__dsub_rd(a.low, b.high), __dsub_ru(a.high, b.low)};
}

template <class T> __device__ Range<T> operator*(const Range<T> &a, const Range<T> &b) {
  return {fmin(fmin(__dmul_rd(a.low, b.low), __dmul_rd(a.low, b.high)),
               fmin(__dmul_rd(a.high, b.low), __dmul_rd(a.high, b.high))),
          fmax(fmax(__dmul_ru(a.low, b.low), __dmul_ru(a.low, b.high)),
               fmax(__dmul_ru(a.high, b.low), __dmul_ru(a.high, b.high)))};
}

// The divisor is positive.
template <class T> __device__ Range<T> operator/(const Range<T> &a, const Range<T> &b) {
  return {__ddiv_rd(a.low, a.low < 0 ? b.low : b.high), __ddiv_ru(a.high, a.high < 0 ? b.high : b.low)};
}

// Halves `x` until it has enclosed each root of (x - shift)(x - 3) / x.
template <class T> __device__ void enclose(Found<T> &found, const Range<T> &x, const Range<T> &shift) {
  Range<T> value = (x - shift) * (x - Range<T>{3, 3}) / x;
  if (value.low > 0 || value.high < 0) return;
  T middle = (x.low + x.high) / 2;
  if (x.high - x.low < 1e-6) {
    found.sum += middle;
    found.count++;
    return;
  }
  enclose(found, Range<T>{x.low, middle}, shift);
  enclose(found, Range<T>{middle, x.high}, shift);
}

__global__ void solve(float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double shift = 1 + i / 32 * 1e-4;
  Found<double> found = {0, 0};
  enclose(found, Range<double>{0.1, 4.3}, Range<double>{shift, shift});
  out[i] = found.sum + found.count;
}

int main() {
  const int count = 1 << 18;
  check(cudaDeviceSetLimit(cudaLimitStackSize, 8192), "stack size");
  return measure(count, [](float *out) { solve<<<count / 64, 64>>>(out); });
}
