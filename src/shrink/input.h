// One file, from its mapping to the renaming of what is made of it.
#pragma once
#include "shrink/installed.h"
#include "shrink/job.h"

// Opens a draft for each output, and writes those that change.
bool input_shrink(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);
// Gives an output its name. `installed` is NULL unless it takes the place of the file at `input`.
bool input_deliver(Context *ctx, const char *input, Span bytes, ShrinkOutput *output,
                   Installed *installed);
