// What cuFFT supports, which it tells only by being asked about each case.
#pragma once
#include "fft/fft.h"

enum { MOST_THREADS = 1024 };

bool supported_arches(Context *ctx, Cufft *cufft, Arches *arches);
// Reports each that cuFFT has no code for.
bool check_arches(Context *ctx, Cufft *cufft, const Arches *arches);
// Reports which field of `fft` makes it unsupported on `lacking`, and what would do. `named` tells
// if the user chose the architectures. Returns false.
bool report_unsupported(Context *ctx, Cufft *cufft, const Fft *fft, const Arches *lacking,
                        bool named);
