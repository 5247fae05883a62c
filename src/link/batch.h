// A batch is those modules of an image that the PTX path merges: for one architecture, all that
// were compiled with the same options.
#pragma once
#include "link/toolbox.h"
#include "plan/plan.h"

typedef struct Batch {
  const Image *image;
  Arch arch;
  Strings options; // For ptxas
  Modules modules;

  // Set by batch_optimize.
  Span text;
  uint64_t inlined, promoted, unrolled;
  bool needs_link; // It cannot be assembled as a whole program
  bool calls_indirectly;
  Strings setbacks, left_alone;
} Batch;

typedef VEC(Batch) Batches;

// `outsiders` gets why each module that is in no batch is not.
Batches batches_of(Arena *arena, const Image *image, Arch arch, Strings *outsiders);
// Leaves out the modules whose PTX is not understood. If none is left, `text` is empty.
void batch_optimize(Toolbox *toolbox, Batch *batch);
ToolJob batch_job(Arena *arena, const Batch *batch, bool relocatable);
// `limits` maps kernels' names to pointers to their most registers. Those of the batch's kernels
// that have bounds of their own are set to 0 instead.
void batch_limit_registers(Arena *arena, Batch *batch, const Map *limits);
