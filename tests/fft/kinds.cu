// Checks each function that cases.h lists against a plain DFT, with the suggested block and with
// another. Every signal differs. Items past the end of the input are NaN, and must not be read.
#include "cuweld_fft.cuh"
#include "dft.h"

#include <cuda_fp16.h>
#include <vector>

enum Kind { forward, inverse, r2c, c2r };
enum { BLOCKS = 2 };

struct Case {
  const char *name;
  Kind kind;
  bool is_folded;
  int signals_per_call, size, spectrum_size, threads, ffts_per_block, shared_bytes_per_fft;
  double limit;
  void (*kernel)(double2 *, int, int);
};

static __device__ void set(float2 &item, double2 value) { item = {float(value.x), float(value.y)}; }
static __device__ void set(double2 &item, double2 value) { item = value; }
static __device__ void set(__half2 &item, double2 value) {
  item = __floats2half2_rn(value.x, value.y);
}

// Each signal has `size` places, of which it reads `in` and writes `out`.
template <class Item, int signals, int size, int storage, int threads, class Call>
static __device__ void transform(double2 *all, int in, int out, Call call) {
  extern __shared__ __align__(16) char shared[];
  double2 *first = all + (blockIdx.x * blockDim.y + threadIdx.y) * signals * size;
  Item data[signals][storage];
#pragma unroll
  for (int i = 0; i < signals * storage; i++) {
    int at = threadIdx.x + i % storage * threads;
    set(data[i / storage][i % storage],
        at < in ? first[i / storage * size + at] : double2{NAN, NAN});
  }
  call(data[0], data[signals - 1], shared);
#pragma unroll
  for (int i = 0; i < signals * storage; i++) {
    int at = threadIdx.x + i % storage * threads;
    Item item = data[i / storage][i % storage];
    if (at < out) first[i / storage * size + at] = {double(item.x), double(item.y)};
  }
}

#define KERNEL(F, NAME, Item, signals, ...)                                                        \
  __global__ void __launch_bounds__(F##_threads_per_fft *F##_ffts_per_block)                       \
      run_##NAME(double2 *all, int in, int out) {                                                  \
    transform<Item, signals, F##_size, F##_storage_size, F##_threads_per_fft>(                     \
        all, in, out, [](Item *one, Item *two, void *shared) { NAME(__VA_ARGS__, shared); });      \
  }
#define ONE(F, Item, kind, is_folded, limit) KERNEL(F, F, Item, 1, one)
#define PAIR(F, Item, kind, is_folded, limit) KERNEL(F, F##_pair, Item, 2, one, two)
#include "cases.h"

#undef ONE
#undef PAIR
#define ROW(F, NAME, signals, kind, is_folded, limit)                                              \
  {#NAME,                                                                                          \
   kind,                                                                                           \
   is_folded,                                                                                      \
   signals,                                                                                        \
   F##_size,                                                                                       \
   F##_spectrum_size,                                                                              \
   F##_threads_per_fft,                                                                            \
   F##_ffts_per_block,                                                                             \
   F##_shared_bytes_per_fft,                                                                       \
   limit,                                                                                          \
   run_##NAME},
#define ONE(F, Item, ...) ROW(F, F, 1, __VA_ARGS__)
#define PAIR(F, Item, ...) ROW(F, F##_pair, 2, __VA_ARGS__)
static const Case cases[] = {
#include "cases.h"
};

typedef std::vector<double> Numbers;

// The items that hold a signal, which is given as complex numbers.
static Numbers signal_items(const Case &each, const Numbers &signal) {
  if (!each.is_folded) return signal;
  Numbers items(each.size);
  for (int i = 0; i < each.size; i++) items[i] = signal[2 * i];
  return items;
}

// A c2r transform is given the spectrum of a real signal, scaled so that half precision holds it.
static void make_problem(const Case &each, size_t seed, Numbers &in, Numbers &wanted) {
  Numbers signal(2 * each.size), spectrum(2 * each.size);
  for (size_t i = 0; i < signal.size(); i++)
    signal[i] = each.kind >= r2c && i % 2 ? 0 : sample(seed * signal.size() + i);
  dft(signal.data(), spectrum.data(), each.size, each.kind == inverse ? 1 : -1);
  spectrum.resize(2 * each.spectrum_size);
  in = signal_items(each, signal);
  wanted = spectrum;
  if (each.kind != c2r) return;
  in.swap(wanted);
  for (double &value : in) value /= each.size;
}

static double error_with(const Case &each, int height) {
  size_t signals = size_t(BLOCKS) * height * each.signals_per_call, stride = 2 * each.size;
  const size_t checked[] = {0, signals / 2, signals - 1};
  Numbers all(signals * stride), in, wanted[3];
  for (size_t i = 0; i < all.size(); i++) all[i] = sample(i) / each.size;
  for (int i = 0; i < 3; i++) {
    make_problem(each, checked[i], in, wanted[i]);
    std::copy(in.begin(), in.end(), all.begin() + checked[i] * stride);
  }
  double2 *device = nullptr;
  size_t bytes = all.size() * sizeof(double), shared = size_t(each.shared_bytes_per_fft) * height;
  cudaMalloc(&device, bytes);
  cudaMemcpy(device, all.data(), bytes, cudaMemcpyHostToDevice);
  cudaFuncSetAttribute(each.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(shared));
  each.kernel<<<BLOCKS, dim3(each.threads, height), shared>>>(device, in.size() / 2,
                                                              wanted[0].size() / 2);
  cudaError_t error = cudaGetLastError();
  if (!error) error = cudaMemcpy(all.data(), device, bytes, cudaMemcpyDeviceToHost);
  cudaFree(device);
  if (error) return puts(cudaGetErrorString(error)), INFINITY;
  double worst = 0;
  for (int i = 0; i < 3; i++) {
    double found = relative_error(&all[checked[i] * stride], wanted[i].data(), wanted[i].size());
    worst = isnan(found) ? INFINITY : fmax(worst, found);
  }
  return worst;
}

int main() {
  int wrong = 0;
  for (const Case &each : cases) {
    double error = error_with(each, each.ffts_per_block);
    if (each.ffts_per_block > 1) error = fmax(error, error_with(each, each.ffts_per_block - 1));
    wrong |= verdict(each.name, error, each.limit);
  }
  return wrong;
}
