// What shrinking is asked for, and what it reports.
#pragma once
#include "format/arch.h"

typedef struct ShrinkOptions {
  Arches gpus;      // Keep only what these need. None keeps every GPU
  Arches with_ptx;  // Those of them after which later GPUs keep their PTX
  bool is_final;    // No later link or load may need the file's modules
  bool allows_zstd; // Even for code of CUDA 12, which then needs a driver of 12.4
  bool keeps_name;  // A wheel keeps its name and version, also for some GPUs only
  bool no_cache;
} ShrinkOptions;

// Sizes in bytes. For a wheel, those of the device code are as the files inside it hold them.
typedef struct Shrunk {
  uint64_t file_before, file_after, code_before, code_after;
  bool changed;
  const char *output;   // Where it was written, or NULL
  Strings lost_kernels; // The mangled names of those that are left with no code
  Strings left;         // Files inside it that may hold device code and were not opened, and why
} Shrunk;
