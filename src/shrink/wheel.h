// Shrinks the files inside a Python wheel, and keeps its RECORD true.
#pragma once
#include "shrink/job.h"

// As shrink_binary. Each file of the wheel is unpacked and checked once.
bool shrink_wheel(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);
