// `cuweld tune`: times a command, searches for its kernels' best variants, and writes what it
// keeps.
#pragma once
#include "tune/request.h"

typedef struct KernelOutcome {
  const SeenKernel *kernel;
  Variant variant;
  Comparison time; // In milliseconds
} KernelOutcome;

typedef struct TuneOutcome {
  unsigned gpu;
  size_t runs;
  bool was_interrupted;
  VEC(KernelOutcome) kernels; // The longest first
  Comparison total;
  FileCopies copies;  // None if nothing was gained
  const char *tuning; // The file that was written, or NULL
  Command command;    // What runs the copies
} TuneOutcome;

// False after an error. After an interrupt it still writes what has been confirmed.
bool tune_command(Context *ctx, const TuneRequest *request, TuneOutcome *outcome);
