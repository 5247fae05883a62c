// What shrinking is asked for, and what it reports.
#pragma once
#include "format/arch.h"

typedef struct ShrinkOptions {
  Arches gpus;      // Keep only what these need. None keeps every GPU
  bool is_final;    // No later link or load may need the file's modules
  bool allows_zstd; // Even for code of CUDA 12, which then needs a driver of 12.4
  bool no_cache;
} ShrinkOptions;

// Sizes in bytes. For a wheel, those of the device code are as the files inside it hold them.
typedef struct Shrunk {
  uint64_t file_before, file_after, code_before, code_after;
  bool changed;
} Shrunk;
