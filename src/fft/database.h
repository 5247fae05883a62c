// Asking cuFFT for the code of some FFTs.
#pragma once
#include "fft/fft.h"

typedef struct FftDatabase {
  const char *text; // lto_database.hpp.inc
  Spans code;       // cuFFT's LTO-IR, bare or in fatbins
  Spans mathdx_code;
} FftDatabase;

// Gets every implementation of each FFT, for cuFFTDx to choose from, or the first FFT's best one
// alone. Sets each one's `lacking`, and its `function` and `id` if cuFFT has one that fits a block.
// An FFT that cuFFT lacks is no error here.
bool database_ask(Context *ctx, Cufft *cufft, Ffts *ffts, const Arches *arches, bool best_alone,
                  FftDatabase *database);
Spans database_code(Arena *arena, const FftDatabase *database); // From both libraries
