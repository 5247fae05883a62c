// Shrinks a program, a shared library, an object or an archive.
#pragma once
#include "shrink/job.h"
#include "shrink/rewrite.h"

// Adds to the job's sizes of device code. Writes and checks the draft only if something changes.
bool shrink_binary(Context *ctx, ShrinkJob *job, const char *name, Span bytes, const Draft *draft,
                   bool *changed);
