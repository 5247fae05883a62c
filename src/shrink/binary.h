// Shrinks a program, a shared library, an object or an archive.
#pragma once
#include "shrink/job.h"

// Adds to each job's sizes of device code. Writes and checks a draft only if something changes. The
// file is read once, and an entry that several outputs keep is packed once.
bool shrink_binary(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);
