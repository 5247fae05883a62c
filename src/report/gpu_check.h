// Whether each kernel of a file will run on a GPU, and what a device link lost.
#pragma once
#include "report/kernel_table.h"

typedef enum Outcome {
  OUTCOME_NATIVE,
  OUTCOME_PTX,     // The driver compiles or links it when the file is loaded
  OUTCOME_LTO,     // LTO-IR that a device link can compile for the GPU
  OUTCOME_DROPPED, // Left out by the device link, and no host code refers to it
  OUTCOME_NONE,
  OUTCOME_LOST,
  OUTCOME_COUNT,
} Outcome;

typedef struct Verdict {
  const char *name, *title; // NULL for all the kernels of LTO-IR, which cannot be listed
  Outcome outcome;
  const Unit *unit;
  const FatbinEntry *entry; // The code that the GPU would get, or NULL
} Verdict;

typedef struct LostModule {
  const Unit *unit;
  Symbols symbols;
} LostModule;

typedef struct GpuCheck {
  unsigned gpu;
  VEC(Verdict) verdicts;
  VEC(LostModule) lost;
  size_t counts[OUTCOME_COUNT];
} GpuCheck;

// Reports an error if a kernel will not run, and one for each module whose code was lost.
GpuCheck gpu_check(Context *ctx, const Inventory *inventory, const KernelFilter *filter,
                   unsigned gpu);
const char *outcome_name(Outcome outcome);
