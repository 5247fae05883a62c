// Builds targets, and builds them again with less inlined until every launch is kept.
#pragma once
#include "device/workshop.h"

typedef struct TargetResult {
  Target *target;
  PartList parts; // None if nothing has gained
  bool is_whole;
  NvlinkRun link; // Of the parts, with the machine code of the other modules
  Span cubin;
  Strings setbacks;
  const char *failure;
} TargetResult;

typedef VEC(TargetResult *) TargetResults;

// Side by side. Each `target` must be set, with its modules listed. False if a tool could not be
// run or the job was interrupted.
bool attempt_targets(Context *ctx, Toolbox *toolbox, const TargetResults *outcomes);
// Gives the module that a part could not be read from its `problem`, and takes its listing away.
void blame_module(Context *ctx, Target *target, const PartResult *result);
