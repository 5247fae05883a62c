// Launching a kernel. The driver refuses nearly every bad launch as an "invalid argument", so the
// limit that was passed is then looked for.
#pragma once
#include "toolkit/gpu.h"

typedef struct Launch {
  const unsigned *grid, *block; // Three each
  size_t shared_bytes;
  void *stream;
  void **arguments;
  const unsigned *cluster; // Three, or NULL
  bool cooperative;
} Launch;

bool gpu_launch(Gpu *gpu, const char *symbol, const Launch *launch);
