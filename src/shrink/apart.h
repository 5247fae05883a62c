// One input may hold many large files, and one command may be given many inputs.
#pragma once
#include "base/context.h"

// Calls `work` with a context of its own, whose memory, mapped files and temporary files are gone
// when this returns. Its messages become those of `ctx`.
bool run_apart(Context *ctx, bool (*work)(Context *own, void *data), void *data);
