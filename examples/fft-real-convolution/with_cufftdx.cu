// The kernel of main.cu, written with the headers of cuFFTDx 1.5 and compiled as a whole program.
//
//   pip install --target peer nvidia-mathdx==25.6.0
//   dx=peer/nvidia/mathdx
//   nvcc -c -w -arch=sm_90 -I$dx/include -I$dx/external/cutlass/include with_cufftdx.cu
#include <cuComplex.h>
#include <cufftdx.hpp>

using namespace cufftdx;

constexpr int size = 1024, ffts_per_block = 2;
template <fft_type type>
using Fft = decltype(Block() + Type<type>() + Size<size>() + Precision<float>() +
                     ElementsPerThread<16>() + FFTsPerBlock<ffts_per_block>() + SM<900>() +
                     RealFFTOptions<complex_layout::natural, real_mode::folded>());
using R2c = Fft<fft_type::r2c>;
using C2r = Fft<fft_type::c2r>;
constexpr int threads = R2c::stride;
constexpr int shared_bytes = std::max(R2c::shared_memory_size, C2r::shared_memory_size);

static __global__ void __launch_bounds__(threads *ffts_per_block)
    kernel(const float2 *in, const float2 *filter, float2 *out) {
  __shared__ __align__(16) char shared[shared_bytes];
  size_t first = size_t(blockIdx.x * ffts_per_block + threadIdx.y) * (size / 2) + threadIdx.x;
  R2c::value_type values[R2c::storage_size];
  float2 *data = reinterpret_cast<float2 *>(values);
  for (int i = 0; i < R2c::input_ept; i++) data[i] = in[first + i * threads];
  R2c().execute(values, shared);
  for (int i = 0; i < R2c::output_ept; i++)
    if (threadIdx.x + i * threads < R2c::output_length)
      data[i] = cuCmulf(data[i], filter[threadIdx.x + i * threads]);
  C2r().execute(values, shared);
  for (int i = 0; i < C2r::output_ept; i++) out[first + i * threads] = data[i];
}

void convolve_with_cufftdx(const float2 *in, const float2 *filter, float2 *out, int batch) {
  kernel<<<batch / ffts_per_block, R2c::block_dim>>>(in, filter, out);
}
