// Reads cuFFT's database text, which has a record of numbers for each implementation of an FFT:
// "block_fft_lto_implementation<16, 8, 16, 8, 16, 512, 18874496, 200>".
#pragma once
#include "fft/fft.h"

// Sets `id`, `last_radix` and `api` from the text of `fft->function` alone. NVIDIA does not
// document the record, so `api` is 0 unless it agrees with the traits that cuFFT gave, and has no
// further field.
void implementation_read(Arena *arena, const char *text, Fft *fft);
// Whether `whole` names each function that `part` names.
bool implementations_within(Arena *arena, const char *part, const char *whole);
