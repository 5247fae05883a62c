// The `shrink` room makes a finished file smaller: it leaves out the device code that no GPU would
// read, packs the rest, and closes the gaps. It needs no toolkit, and changes no machine code.
#pragma once
#include "base/context.h"
#include "shrink/request.h"

// Shrinks the program, shared library, object, archive or wheel at `input`, which messages call
// `name`. The result is checked, and then renamed to `output` with the input's permissions.
// `output` may be `input`, or NULL for a dry run. What was left as it was is reported in notes.
bool shrink_file(Context *ctx, const char *name, const char *input, const char *output,
                 const ShrinkOptions *options, Shrunk *shrunk);
