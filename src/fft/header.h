// cuweld_fft.cuh, through which a kernel calls the FFTs without cuFFTDx.
#pragma once
#include "fft/fft.h"

#define FFT_HEADER_FILE "cuweld_fft.cuh"
#define FFT_DATABASE_FILE "lto_database.hpp.inc"

// Names each FFT, with suffixes where names would clash.
void header_name_ffts(Arena *arena, Ffts *ffts);
// If the record of a named FFT is of an unknown form, a header that stops the compile and says why.
const char *header_text(Arena *arena, const Ffts *ffts);
// Warns if header_text would give such a header.
void header_warn_of_unknown(Context *ctx, const Ffts *ffts);
