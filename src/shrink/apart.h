// One input may hold many large files, and one command may be given many inputs.
#pragma once
#include "base/context.h"

// Calls `work` with a context of its own, whose memory, mapped files and temporary files are gone
// when this returns. Its messages become those of `ctx`.
bool run_apart(Context *ctx, bool (*work)(Context *own, void *data), void *data);

// Calls `work` in that way for each index below `count`, side by side. What it has to hand back
// goes into `results`, which lasts as long as `ctx`. The messages are in the order of the indices.
// False if any call fails. `what` is as for parallel_each.
bool run_apart_each(Context *ctx, const char *what, size_t count,
                    bool (*work)(Context *own, Arena *results, void *data, size_t index),
                    void *data);
