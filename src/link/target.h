// One architecture of an image that -O builds.
#pragma once
#include "link/batch.h"
#include "link/nvlink.h"

typedef struct Target {
  Image *image;
  Arch arch;
  Batches batches;
  bool is_whole;   // ptxas makes it from one batch, with no link
  bool is_pending; // For targets_build
  const char *failure;

  NvlinkRequest request; // Unless it is whole
  ToolJob link;
  Span cubin;
} Target;

typedef VEC(Target) Targets;

// Assembles and links the pending targets, side by side. Each then has a cubin or a failure.
void targets_build(Toolbox *toolbox, const Plan *plan, Targets *targets);
// block_size.c: rebuilds the targets whose kernels could not be launched as the plain link's can.
void keep_block_sizes(Toolbox *toolbox, const Plan *plan, Targets *targets);
