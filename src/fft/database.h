// Asking cuFFT for the code of some FFTs.
#pragma once
#include "fft/fft.h"

typedef struct FftDatabase {
  const char *text; // lto_database.hpp.inc
  Spans code;       // LTO-IR, bare or in fatbins
} FftDatabase;

// Every implementation of each FFT, for cuFFTDx to choose from. Sets each one's `function` and
// `id`. With no `arches`, each FFT is built for all that support it.
bool database_of_all(Context *ctx, Cufft *cufft, Ffts *ffts, const Arches *arches,
                     FftDatabase *database);
// The best implementation alone.
bool database_of_one(Context *ctx, Cufft *cufft, Fft *fft, Arch arch, FftDatabase *database);
