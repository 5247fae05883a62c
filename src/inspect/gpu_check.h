// Whether each kernel of a file will run on a GPU, and what a device link lost.
#pragma once
#include "inspect/gpu_verdicts.h"

// Reports an error for each module whose code was lost.
GpuCheck gpu_check(Context *ctx, const Inventory *inventory, GpuQuestion *question, unsigned gpu);
// Adds the check of one file to that of its package.
void gpu_check_merge(Arena *arena, GpuCheck *all, const GpuCheck *part);
// Reports an error if a kernel will not run, and one if some could not be seen.
void gpu_check_report(Context *ctx, const char *path, const GpuCheck *check, bool is_package);

const char *outcome_name(Outcome outcome);
bool outcome_fails(Outcome outcome);
const char *answer_name(Answer answer);
