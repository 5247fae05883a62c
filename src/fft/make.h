// Getting a function for each FFT: from cuFFT where it has a whole one, and else from libmathdx.
#pragma once
#include "fft/database.h"

// Either library may be absent. Its paths are then NULL, and its error says how to get it.
typedef struct FftLibraries {
  NvLibraries cufft, mathdx;
  Diagnostic *no_cufft, *no_mathdx;
} FftLibraries;

typedef struct FftJob {
  const FftLibraries *libraries;
  Ffts *ffts;
  Arches arches;    // With none, each FFT is made for all that support it
  bool best_alone;  // There is one FFT, and the database gets only cuFFT's best implementation
  bool only_checks; // The result will not be used, so libmathdx need compile nothing
} FftJob;

// Loads and reports nothing. `toolkit`, which may be NULL, is the first place to look.
FftLibraries fft_libraries_find(Context *ctx, const char *home, const Toolkit *toolkit);
void digest_add_fft_libraries(Digest *digest, const FftLibraries *libraries);
// Reports every FFT that cannot be made. One that is in cuFFT's database and gets no function is
// only warned of, since cuFFTDx can still call it.
bool ffts_make(Context *ctx, const FftJob *job, FftDatabase *database);
