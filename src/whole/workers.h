// Work on several threads, where each call needs memory of its own.
#pragma once
#include "base/context.h"

// `lasting` lives as long as the job, and `scratch` until the call returns.
typedef void Worker(void *item, Arena *lasting, Arena *scratch);

// Calls `work` on each item, side by side. False if the job was interrupted.
bool work_on_each(Context *ctx, const char *what, Worker *work, void *const *items, size_t count);
