// A convolution of real signals: r2c, multiply and c2r in one kernel. The transforms are folded, so
// each item of a thread's array holds two samples.
//
//   pip install nvidia-libmathdx-cu13
//   cuweld fft ffts ffts.csv --arch 90
//   nvcc -dc -dlto -arch=sm_90 -Iffts main.cu
//   cuweld g++ main.o ffts/cufft_generated_* -o app
//
// If the object of with_cufftdx.cu is linked too, its kernel is checked and timed beside this one.
#include "../dft.h"
#include "../timing.h"
#include "cuweld_fft.cuh"

#include <cuComplex.h>

constexpr int size = cuweld_fft_1024_f32_r2c_size, batch = 65536;
constexpr int spectrum_size = cuweld_fft_1024_f32_r2c_spectrum_size;
constexpr int threads = cuweld_fft_1024_f32_r2c_threads_per_fft;
constexpr int ffts_per_block = cuweld_fft_1024_f32_r2c_ffts_per_block;
constexpr int shared_bytes =
    std::max<int>(cuweld_fft_1024_f32_r2c_shared_bytes, cuweld_fft_1024_f32_c2r_shared_bytes);
constexpr size_t count = size_t(batch) * size;

__global__ void __launch_bounds__(threads *ffts_per_block)
    convolve(const float2 *in, const float2 *filter, float2 *out) {
  __shared__ __align__(16) char shared[shared_bytes];
  size_t first = size_t(blockIdx.x * ffts_per_block + threadIdx.y) * (size / 2) + threadIdx.x;
  float2 data[cuweld_fft_1024_f32_r2c_storage_size];
  for (int i = 0; i < cuweld_fft_1024_f32_r2c_elements_per_thread; i++)
    data[i] = in[first + i * threads];
  cuweld_fft_1024_f32_r2c(data, shared);
  for (int i = 0; i < cuweld_fft_1024_f32_r2c_spectrum_per_thread; i++)
    if (threadIdx.x + i * threads < spectrum_size)
      data[i] = cuCmulf(data[i], filter[threadIdx.x + i * threads]);
  cuweld_fft_1024_f32_c2r(data, shared);
  for (int i = 0; i < cuweld_fft_1024_f32_c2r_elements_per_thread; i++)
    out[first + i * threads] = data[i];
}

__attribute__((weak)) void convolve_with_cufftdx(const float2 *in, const float2 *filter,
                                                 float2 *out, int batch);

// The first signal is the filter's taps. Dividing their spectrum by the size normalises the result.
static std::vector<float> filter_of(const std::vector<float> &signals) {
  std::vector<double> taps(2 * size), spectrum(2 * size);
  for (int i = 0; i < size; i++) taps[2 * i] = signals[i] / double(size);
  dft(taps.data(), spectrum.data(), size, -1);
  return {spectrum.begin(), spectrum.begin() + 2 * spectrum_size};
}

// Compares the last signal's result with the sum that defines a circular convolution.
static int check(const char *what, const std::vector<float> &signals, const float2 *out) {
  std::vector<double> wanted(size);
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++)
      wanted[(i + j) % size] += double(signals[count - size + i]) * signals[j];
  std::vector<float> result(size);
  cudaMemcpy(result.data(), out + (count - size) / 2, size * sizeof(float), cudaMemcpyDeviceToHost);
  std::vector<double> got(result.begin(), result.end());
  return verdict(what, relative_error(got.data(), wanted.data(), size), 2e-6);
}

int main() {
  float2 *in = nullptr, *filter = nullptr, *out = nullptr;
  if (cudaMalloc(&in, count * sizeof(float)) || cudaMalloc(&out, count * sizeof(float)) ||
      cudaMalloc(&filter, spectrum_size * sizeof(float2)))
    return puts("cannot set up the GPU"), 1;
  std::vector<float> signals(count);
  for (size_t i = 0; i < count; i++) signals[i] = sample(i);
  cudaMemcpy(in, signals.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(filter, filter_of(signals).data(), spectrum_size * sizeof(float2),
             cudaMemcpyHostToDevice);

  float ours = median_ms([&] {
    convolve<<<batch / ffts_per_block, dim3(threads, ffts_per_block)>>>(in, filter, out);
  });
  int wrong = check("cuweld", signals, out);
  printf("%d real convolutions of size %d: %.3f ms\n", batch, size, ours);
  if (!convolve_with_cufftdx) return wrong;
  cudaMemset(out, 0, count * sizeof(float));
  float theirs = median_ms([&] { convolve_with_cufftdx(in, filter, out, batch); });
  wrong |= check("cuFFTDx", signals, out);
  printf("with cuFFTDx: %.3f ms, so cuweld takes %.3f times as long\n", theirs, ours / theirs);
  return wrong;
}
