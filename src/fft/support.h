// What cuFFT supports, which it tells only by being asked about each case.
#pragma once
#include "fft/fft.h"

enum { MOST_THREADS = 1024 };

bool supported_arches(Context *ctx, Cufft *cufft, Arches *arches);
// Reports each that cuFFT has no code for.
bool check_arches(Context *ctx, Cufft *cufft, const Arches *arches);
// Moves out of `rest` as many as cuFFT takes in one query, and at least one. cuFFT 12.5 fails if
// two architectures of a query have the same functions, as sm_100 and sm_103 do.
Arches take_arches_of_one_query(Arena *arena, Cufft *cufft, Arches *rest);
// Reports which field of `fft` makes it unsupported on `lacking`, and what would do. `named` tells
// if the user chose the architectures. Returns false.
bool report_unsupported(Context *ctx, Cufft *cufft, const Fft *fft, const Arches *lacking,
                        bool named);
