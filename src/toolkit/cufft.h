// cuFFT's Device API, which hands out FFTs as device functions in LTO-IR.
#pragma once
#include "toolkit/libraries.h"

// In the order, and with the values, of cuFFT's own traits.
typedef struct CufftTraits {
  long long size, inverse, precision, type, sm, elements_per_thread;
} CufftTraits;

enum { CUFFT_TRAIT_C2C, CUFFT_TRAIT_C2R, CUFFT_TRAIT_R2C };

typedef struct CufftFunction {
  int handle;
  unsigned elements_per_thread, storage_size, shared_bytes_per_fft, threads_per_fft, ffts_per_block;
} CufftFunction;

typedef VEC(CufftTraits) CufftRequests;
typedef VEC(CufftFunction) CufftFunctions;
typedef VEC(Span) Spans;
typedef struct Cufft Cufft;

enum { CUFFT_EVERY_FUNCTION = -1 };

// NULL after reporting why it cannot be loaded.
Cufft *cufft_load(Context *ctx, const NvLibraries *libraries);

// Starts one query, which cufft_end must end even if this fails. A process runs one at a time.
bool cufft_begin(Cufft *cufft, const CufftRequests *requests);
void cufft_end(Cufft *cufft);
// Whether a query of these requests can be started. Reports nothing.
bool cufft_accepts(Cufft *cufft, const CufftRequests *requests);
// The implementations of one request, best first. None if it is not supported.
bool cufft_functions(Cufft *cufft, size_t request, CufftFunctions *functions);
// The database text and the code of one function's handle, or of CUFFT_EVERY_FUNCTION.
bool cufft_database(Cufft *cufft, int function, const char **text);
bool cufft_code(Cufft *cufft, int function, Spans *code);
