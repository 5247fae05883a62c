// Makes an image's machine code again, with variants of some kernels.
#pragma once
#include "tune/image.h"

typedef struct Remake {
  const TunableImage *image; // Prepared, and with no hindrance
  // By a kernel's name: a Variant of the caller's, which is changed to what was made. Its register
  // limit falls to what launches allow, and a variant that cannot be made safely is zeroed.
  Map variants;

  const RunnableCode *code; // NULL if there is none that keeps every launch
  const char *problem;      // Why not, or why a variant was zeroed
  Map limits;               // By name: the Variant that holds another kernel to its registers
} Remake;

typedef VEC(Remake *) Remakes;

// Side by side. False if a tool could not be run or the job was interrupted.
bool remake_images(Context *ctx, Toolbox *toolbox, const Remakes *remakes);
// The image's new code, or else its original. `remakes` may be NULL.
const RunnableCode *code_among(const Remakes *remakes, const TunableImage *image);
