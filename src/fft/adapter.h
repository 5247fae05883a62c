// The part of cuweld_fft.cuh that gives libmathdx's functions the layout of cuFFT's complex ones.
#pragma once
#include "base/buffer.h"
#include "fft/fft.h"

// What the adapters of these FFTs have in common. Nothing if none is from libmathdx.
void adapter_add_shared(Buffer *out, const Ffts *ffts);
void adapter_add_function(Buffer *out, const Fft *fft);
