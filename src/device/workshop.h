// Optimises and assembles parts, side by side and through the cache.
#pragma once
#include "device/part.h"

typedef struct Workshop {
  Toolbox *toolbox;
  // What this link has made, by its digest, so that another try repeats nothing with the cache off.
  Map results, jobs;
} Workshop;

// Sets each part's `result`. False if the job was interrupted.
bool workshop_optimize(Context *ctx, Workshop *workshop, const PartList *parts);
// Gives a finished run of ptxas for each part, or NULL if one could not be run. A whole program's
// log has the sizes of its frames.
const ToolJob **workshop_assemble(Context *ctx, Workshop *workshop, const PartList *parts);
