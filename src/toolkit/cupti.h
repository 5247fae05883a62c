// Finding CUPTI, NVIDIA's library for timing kernels. cuweld never loads it: the timed command
// does.
#pragma once
#include "toolkit/toolkit.h"

#define CUPTI_FIX                                                                                  \
  "install it with `pip install nvidia-cuda-cupti`, conda's cuda-cupti or the toolkit's "          \
  "installer, or name its libcupti.so in CUWELD_CUPTI"

// The path of the library, or NULL. `home` is the value of --cuda-home, or NULL. `looked` gets each
// place that was tried. Reports nothing.
const char *cupti_find(Context *ctx, const char *home, Strings *looked);
