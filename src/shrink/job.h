// What the files inside one input share while it is shrunk.
#pragma once
#include "shrink/budget.h"
#include "shrink/request.h"

typedef struct ShrinkJob {
  const ShrinkOptions *options;
  Budget budget;
  Shrunk *shrunk;
  bool *is_served; // For each of the options' GPUs: some code runs on it
  bool drops_code;
} ShrinkJob;
