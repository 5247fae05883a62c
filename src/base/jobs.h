// How many children may run at once: one for each processor, or what make's jobserver grants.
#pragma once
#include "base/buffer.h"

typedef struct Jobs {
  size_t limit;
  int tokens; // The jobserver, or -1
  Buffer held;
} Jobs;

Jobs jobs_open(Arena *arena);
// True if one more child may join `running` others. Never waits.
bool jobs_acquire(Jobs *jobs, size_t running);
// Gives back the tokens that `running` children do not need.
void jobs_release(Jobs *jobs, size_t running);
void jobs_close(Jobs *jobs);
