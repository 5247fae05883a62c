// A convolution: FFT, multiply and inverse FFT in one kernel, timed beside two cuFFT calls with a
// kernel between them. The fused kernel reads and writes each signal once, and not three times.
//
//   cuweld fft ffts ffts.csv --arch 90
//   nvcc -dc -dlto -arch=sm_90 -Iffts main.cu
//   cuweld g++ main.o ffts/cufft_generated_* -lcufft -o app
#include "../dft.h"
#include "../timing.h"
#include "cuweld_fft.cuh"

#include <algorithm>
#include <cufft.h>
#include <vector>

constexpr int size = cuweld_fft_1024_f32_forward_size, batch = 32768;
constexpr int threads = cuweld_fft_1024_f32_forward_threads_per_fft;
constexpr int elements = cuweld_fft_1024_f32_forward_elements_per_thread;
constexpr int ffts_per_block = cuweld_fft_1024_f32_forward_ffts_per_block;
constexpr int shared_bytes = std::max<int>(cuweld_fft_1024_f32_forward_shared_bytes,
                                           cuweld_fft_1024_f32_inverse_shared_bytes);
constexpr size_t count = size_t(batch) * size;

__global__ void __launch_bounds__(threads *ffts_per_block)
    fused(const float2 *in, const float2 *filter, float2 *out) {
  __shared__ __align__(16) char shared[shared_bytes];
  size_t first = size_t(blockIdx.x * ffts_per_block + threadIdx.y) * size + threadIdx.x;
  float2 data[cuweld_fft_1024_f32_forward_storage_size];
  for (int i = 0; i < elements; i++) data[i] = in[first + i * threads];
  cuweld_fft_1024_f32_forward(data, shared);
  for (int i = 0; i < elements; i++) data[i] = cuCmulf(data[i], filter[threadIdx.x + i * threads]);
  cuweld_fft_1024_f32_inverse(data, shared);
  for (int i = 0; i < elements; i++) out[first + i * threads] = data[i];
}

// Each thread multiplies two elements, so that this kernel runs at the speed of memory.
__global__ void multiply(float4 *data, const float4 *filter) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  float4 a = data[i], b = filter[i % (size / 2)];
  float2 low = cuCmulf({a.x, a.y}, {b.x, b.y}), high = cuCmulf({a.z, a.w}, {b.z, b.w});
  data[i] = {low.x, low.y, high.x, high.y};
}

// The filter is the first signal, and the last signal is checked.
static int check(const char *what, const std::vector<float> &host, const float2 *out) {
  std::vector<double> signal(host.end() - 2 * size, host.end()), spectrum(2 * size);
  dft(signal.data(), spectrum.data(), size, -1);
  for (int i = 0; i < 2 * size; i += 2) {
    double real = spectrum[i] * host[i] - spectrum[i + 1] * host[i + 1];
    spectrum[i + 1] = spectrum[i] * host[i + 1] + spectrum[i + 1] * host[i];
    spectrum[i] = real;
  }
  dft(spectrum.data(), signal.data(), size, +1);
  std::vector<float> result(2 * size);
  cudaMemcpy(result.data(), out + count - size, size * sizeof(float2), cudaMemcpyDeviceToHost);
  std::vector<double> got(result.begin(), result.end());
  return verdict(what, relative_error(got.data(), signal.data(), got.size()), 2e-6);
}

int main() {
  float2 *in = nullptr, *out = nullptr;
  cufftHandle plan;
  if (cudaMalloc(&in, count * sizeof(float2)) || cudaMalloc(&out, count * sizeof(float2)) ||
      cufftPlan1d(&plan, size, CUFFT_C2C, batch))
    return puts("cannot set up the GPU"), 1;
  std::vector<float> host(2 * count);
  for (size_t i = 0; i < host.size(); i++) host[i] = sample(i);
  cudaMemcpy(in, host.data(), count * sizeof(float2), cudaMemcpyHostToDevice);

  float one = median_ms(
      [&] { fused<<<batch / ffts_per_block, dim3(threads, ffts_per_block)>>>(in, in, out); });
  int wrong = check("fused", host, out);
  cudaMemset(out, 0, count * sizeof(float2));
  float three = median_ms([&] {
    cufftExecC2C(plan, in, out, CUFFT_FORWARD);
    multiply<<<count / 2 / 256, 256>>>((float4 *)out, (const float4 *)in);
    cufftExecC2C(plan, out, out, CUFFT_INVERSE);
  });
  wrong |= check("separate", host, out);
  printf("%d convolutions of size %d: fused %.3f ms, separate %.3f ms, %.2fx\n", batch, size, one,
         three, three / one);
  return wrong;
}
