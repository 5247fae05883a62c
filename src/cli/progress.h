// The line on a terminal that says what a slow job is doing.
#pragma once
#include "base/context.h"

// Names what goes on from now, such as "host link". NULL takes the line away.
void progress_phase(const char *phase);
// A context's `on_wait`: tools that run take the phase's place.
void progress_tools(Context *ctx, const char *tool, size_t done, size_t total);
// Wipes the line, to make room for other text. It comes back by itself.
void progress_clear(void);
bool output_is_terminal(void);
