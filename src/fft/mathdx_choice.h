// Choosing one of libmathdx's implementations for an FFT.
#pragma once
#include "fft/fft.h"
#include "toolkit/mathdx.h"

typedef struct MathdxChoice {
  MathdxFft fft;
  MathdxShape shape; // Its `threads` is 0 if no implementation serves any architecture
  Arches lacking;    // Those that it does not serve
} MathdxChoice;

Arches mathdx_arches(Arena *arena, const Mathdx *mathdx); // All that it has FFTs for
bool mathdx_supports(void *mathdx, const Fft *fft, Arch arch);
// The one implementation that serves the most of `arches`, which are sorted. Among equals it is the
// one with `preferred` elements for each thread, or else libmathdx's own choice.
MathdxChoice mathdx_choose(Arena *arena, const Mathdx *mathdx, const Fft *fft, const Arches *arches,
                           unsigned preferred);
// Makes it the implementation that the FFT's function calls.
void mathdx_adopt(Arena *arena, const MathdxChoice *choice, Fft *fft);
