// Writes a finished file again with new machine code for one GPU in some of its images.
#pragma once
#include "tune/remake.h"

// Takes those of `remakes` that have code and belong to `file`. `output` may be the file itself,
// and appears whole or not at all.
bool copy_write(Context *ctx, const HostFile *file, const Remakes *remakes, const char *output);
