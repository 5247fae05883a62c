// Optimises and assembles parts, side by side and through the cache.
#pragma once
#include "whole/part.h"

typedef struct Workshop {
  Toolbox *toolbox;
  // What this link has made, by its digest, so that another round repeats nothing with the cache
  // off.
  Map results, jobs;
} Workshop;

// Sets each part's `result`. False if the job was interrupted.
bool workshop_optimize(Context *ctx, Workshop *workshop, const PartList *parts);
// Gives a finished run of ptxas for each part, or NULL if one could not be run.
const ToolJob **workshop_assemble(Context *ctx, Workshop *workshop, const PartList *parts);
