// cuweld_fft.cuh, through which a kernel calls the FFTs without cuFFTDx.
#pragma once
#include "fft/fft.h"

#define FFT_HEADER_FILE "cuweld_fft.cuh"
#define FFT_DATABASE_FILE "lto_database.hpp.inc"

// Whether the private interface behind the header is known for this version of the Device API.
bool header_knows_api(unsigned api);
// Says that it is not, naming the versions that are known.
const char *header_refusal(Arena *arena, unsigned api);
// Names each complex FFT, with suffixes where names would clash.
void header_name_ffts(Arena *arena, Ffts *ffts);
// For an unknown `api`, a header that stops the compile and says why.
const char *header_text(Arena *arena, const Ffts *ffts, unsigned api);
