// Ending children together with all that they have started.
#pragma once
#include "base/arena.h"

#include <sys/types.h>

// Sends them `signal`, and kills those that are still there after a while. None is reaped.
void process_tree_stop(Arena *arena, const pid_t *children, size_t count, int signal);
