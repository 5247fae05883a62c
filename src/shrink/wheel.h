// Shrinks the files inside a Python wheel, and keeps its RECORD true.
#pragma once
#include "shrink/job.h"
#include "shrink/rewrite.h"

// As shrink_binary.
bool shrink_wheel(Context *ctx, ShrinkJob *job, const char *name, Span bytes, const Draft *draft,
                  bool *changed);
