// Packs the kept entries as tightly as the drivers for their CUDA version read.
#pragma once
#include "shrink/choose.h"
#include "shrink/job.h"

// Sets `repacked` in each kept entry that gains by it. The bytes lie in a temporary file, which is
// mapped until `ctx` is freed. `done` has the results of earlier calls for the same surveys.
bool pack_entries(Context *ctx, ShrinkJob *job, const Surveys *surveys, Map *done);
