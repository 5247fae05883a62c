// Builds the search's trials and runs the user's command on them, within the limits on the work.
#pragma once
#include "tune/request.h"

typedef struct TrialRunner {
  Context *ctx;
  const TuneRequest *request;
  Rebuilder rebuilder;
  unsigned gpu;
  SeenKernels seen;           // In the first run
  VEC(SeenKernel *) searched; // In the search's order
  size_t runs, planned;
  size_t original_runs;
  double original_ms, longest_ms; // The sum and the most, of the original's runs
  bool builds_slowly;
  bool has_failed; // An error has been reported
} TrialRunner;

// False if it failed, or was stopped.
bool run_original(TrialRunner *runner, const FileCopies *copies, TimedRun *run);
Runner runner_for_search(TrialRunner *runner);
Timing timing_of(const TrialRunner *runner, const SeenKernels *kernels);
// The files that a built trial changes. For NULL, all that any trial may change.
HostFiles trial_files(const TrialRunner *runner, const Trial *trial);
