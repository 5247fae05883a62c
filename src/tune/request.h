// What `cuweld tune` is asked for.
#pragma once
#include "tune/hot_kernels.h"

typedef struct TuneProgress {
  size_t run, runs; // The one that is starting, from 1, and how many are expected in all
  double left_ms;   // 0 while it is not known
  bool is_building;
} TuneProgress;

typedef struct TuneRequest {
  RunSetup setup;
  const LinkOptions *options;
  GpuNumbers gpus; // By a device's ordinal
  KernelChoice choice;
  size_t most_runs;
  double deadline;    // The clock_ms() at which the search must have ended, or 0
  const char *folder; // For the copies. NULL puts them in the originals' places
  const char *tuning; // The file to add to, or NULL to name it after the tuned program

  void (*on_progress)(void *data, TuneProgress progress);
  void *data;
} TuneRequest;
