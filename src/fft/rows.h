// The CSV of FFT descriptions, in both of NVIDIA's dialects.
#pragma once
#include "fft/fft.h"

// Adds each good row once, and reports every bad one. False if there was any fault.
bool ffts_read(Context *ctx, const char *path, Ffts *ffts);
