// Work on several threads, as many as jobs.h grants.
#pragma once
#include "base/context.h"

// Calls `work(data, index)` for each index below `count`, in rising order but side by side, and
// returns when all have ended. `work` must not use `ctx` or its arena. `what` names the work in the
// progress line, and may be NULL. False if the job was interrupted, when some calls are left out.
bool parallel_each(Context *ctx, const char *what, size_t count,
                   void (*work)(void *data, size_t index), void *data);
