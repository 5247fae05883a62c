// NVIDIA's libmathdx, which compiles cuFFTDx's FFTs to LTO-IR with NVRTC. It has the real and
// half-precision transforms that cuFFT's Device API does not hand out whole, and needs no cuFFT.
#pragma once
#include "toolkit/libraries.h"

// The values of `type` and `precision` are libmathdx's own.
enum { MATHDX_C2C, MATHDX_R2C, MATHDX_C2R };
enum { MATHDX_F16 = 3, MATHDX_F32 = 5, MATHDX_F64 = 6 };

typedef struct MathdxFft {
  unsigned size, type, precision;
  bool is_inverse, is_block, is_folded;
  unsigned arch;                // 90 for sm_90
  unsigned elements_per_thread; // 0 leaves the choice to libmathdx
} MathdxFft;

// What a caller of the function must know. A half-precision function transforms two signals at
// once, which count here as one FFT.
typedef struct MathdxShape {
  unsigned elements_per_thread, storage_size, threads, shared_bytes, ffts_per_block;
} MathdxShape;

typedef struct MathdxFunction {
  MathdxFft fft;
  const char *symbol;
} MathdxFunction;

typedef VEC(MathdxFunction) MathdxFunctions;
typedef struct Mathdx Mathdx;

// `libraries` is from libraries_find_mathdx. NULL after reporting why it cannot be loaded.
Mathdx *mathdx_load(Context *ctx, const NvLibraries *libraries);
// False if libmathdx has no such FFT. This compiles nothing, and takes microseconds.
bool mathdx_shape(const Mathdx *mathdx, const MathdxFft *fft, MathdxShape *shape);
// Compiles functions of one architecture together, which takes seconds. Each is
// `extern "C" void symbol(void *data, void *shared)`, without `shared` if it is one thread's.
bool mathdx_compile(const Mathdx *mathdx, const MathdxFunctions *functions, Span *ltoir);
