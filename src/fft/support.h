// What cuFFT and libmathdx support, which they tell only by being asked about each case.
#pragma once
#include "fft/fft.h"

enum { MOST_THREADS = 1024, FIRST_ARCH = 70, LAST_ARCH = 199 };

bool supported_arches(Context *ctx, Cufft *cufft, Arches *arches);
// Reports each that cuFFT has no code for.
bool check_arches(Context *ctx, Cufft *cufft, const Arches *arches);
// Moves out of `rest` as many as cuFFT takes in one query, and at least one. cuFFT 12.5 fails if
// two architectures of a query have the same functions, as sm_100 and sm_103 do.
Arches take_arches_of_one_query(Arena *arena, Cufft *cufft, Arches *rest);

// One of the two libraries, as a search for what it supports sees it.
typedef struct FftSearch {
  Context *ctx;
  const char *title;
  void *library;
  bool (*supports)(void *library, const Fft *fft, Arch arch); // It disregards ffts_per_block
  Arch arch;                                                  // Set by report_unsupported
} FftSearch;

bool cufft_supports(void *cufft, const Fft *fft, Arch arch);
// Reports an error that says which field of `fft` makes it unsupported, and what would do. `named`
// holds the architectures that lack it, and is NULL if the user chose none.
Diagnostic *report_unsupported(FftSearch search, const Fft *fft, const Arches *named);
