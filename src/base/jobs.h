// How many children may run at once: one for each processor or as many as -j says, and no more than
// make's jobserver grants.
#pragma once
#include "base/buffer.h"

#define JOBS_VARIABLE "CUWELD_JOBS"
enum { MOST_JOBS = 1024 };

typedef struct Jobs {
  size_t limit;
  int tokens; // The jobserver, or -1
  Buffer held;
} Jobs;

size_t jobs_parse(const char *text); // 0 unless it is a number from 1 to MOST_JOBS
Jobs jobs_open(Arena *arena);
// True if one more child may join `running` others. Never waits.
bool jobs_acquire(Jobs *jobs, size_t running);
// Gives back the tokens that `running` children do not need.
void jobs_release(Jobs *jobs, size_t running);
void jobs_close(Jobs *jobs);
