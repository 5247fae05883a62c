// A library may hold kernels for some GPUs only, and choose among them when it runs. No file says
// so of itself, and the same bytes may be a mistake in the build. This finds the kernels for which
// there is evidence.
#pragma once
#include "inspect/gpu_verdicts.h"

// Turns OUTCOME_NONE into OUTCOME_OTHER for each such kernel. `check` must hold all the verdicts.
void other_gpus_excuse(Arena *arena, const Inventory *inventory, const GpuQuestion *question,
                       GpuCheck *check);
// Whether the user has said that the kernel, or its file, need not run.
bool other_gpus_is_optional(Arena *arena, const GpuQuestion *question, const Verdict *verdict);
bool optional_matches(const Strings *optional, const char *name, const char *title);
