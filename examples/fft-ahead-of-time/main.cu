// A forward single-precision FFT of size 128, with 8 elements a thread and two FFTs a block.
//
//   cuweld fft ffts ffts.csv --arch 90
//   nvcc -dc -dlto -arch=sm_90 -Iffts main.cu
//   cuweld g++ main.o ffts/cufft_generated_* -o app
#include "../dft.h"
#include "cuweld_fft.cuh"

#include <vector>

constexpr int size = cuweld_fft_128_f32_forward_size;
constexpr int threads = cuweld_fft_128_f32_forward_threads_per_fft;
constexpr int elements = cuweld_fft_128_f32_forward_elements_per_thread;
constexpr int ffts_per_block = 2, blocks = 3, count = blocks * ffts_per_block * size;
static_assert(elements == 8, "ffts.csv asks for 8");

__global__ void transform(float2 *signals) {
  extern __shared__ __align__(16) char shared[];
  float2 *signal = signals + (blockIdx.x * blockDim.y + threadIdx.y) * size;
  float2 data[cuweld_fft_128_f32_forward_storage_size];
  for (int i = 0; i < elements; i++) data[i] = signal[threadIdx.x + i * threads];
  cuweld_fft_128_f32_forward(data, shared);
  for (int i = 0; i < elements; i++) signal[threadIdx.x + i * threads] = data[i];
}

int main() {
  std::vector<float> host(2 * count);
  for (size_t i = 0; i < host.size(); i++) host[i] = sample(i);
  std::vector<double> input(host.begin(), host.end()), wanted(host.size());
  for (int at = 0; at < 2 * count; at += 2 * size) dft(&input[at], &wanted[at], size, -1);

  float2 *device = nullptr;
  cudaMalloc(&device, count * sizeof(float2));
  cudaMemcpy(device, host.data(), count * sizeof(float2), cudaMemcpyHostToDevice);
  int shared_bytes = ffts_per_block * cuweld_fft_128_f32_forward_shared_bytes_per_fft;
  transform<<<blocks, dim3(threads, ffts_per_block), shared_bytes>>>(device);
  cudaMemcpy(host.data(), device, count * sizeof(float2), cudaMemcpyDeviceToHost);
  cudaFree(device);
  if (cudaError_t error = cudaGetLastError()) return puts(cudaGetErrorString(error)), 1;

  std::vector<double> got(host.begin(), host.end());
  return verdict("forward FFT of size 128", relative_error(got.data(), wanted.data(), got.size()),
                 1e-6);
}
