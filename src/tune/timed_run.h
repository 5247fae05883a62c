// One run of the user's command, with the timer loaded into it.
#pragma once
#include "base/process.h"

typedef struct KernelTime {
  const char *name;
  unsigned device;
  uint64_t launches, nanoseconds;
  uint64_t shape; // Stands for the sizes of its grids and blocks
} KernelTime;

typedef VEC(KernelTime) KernelTimes;

// A file that a run takes in the place of another.
typedef struct FileCopy {
  const char *original, *copy;
  Strings folders; // Where the original looks for libraries, relative to itself
} FileCopy;

typedef VEC(FileCopy) FileCopies;

// What all runs share.
typedef struct RunSetup {
  Strings argv;
  const char *input; // The file that each run reads as its standard input
  const char *check; // A shell command that judges each run, or NULL
  const char *cupti;
  const char *libraries; // The folder of the timer and the redirector
} RunSetup;

typedef struct TimedRun {
  const char *failure; // Such as "exited with status 3", or NULL
  bool timed_out;
  const char *output; // The end of what the run or its check printed, if it failed
  double duration_ms;
  const char *timer_fault; // Why a process could not be timed, or NULL
  bool has_started_cuda;
  KernelTimes kernels; // Added up over all processes
  Strings files;       // The programs and libraries of the processes that used CUDA
} TimedRun;

// The command as it must be run to use the copies. Where that takes the redirector, its list is
// written to `list`. False after reporting an error.
bool command_with_copies(Context *ctx, const RunSetup *setup, const FileCopies *copies,
                         const char *list, Command *command);
// `deadline` is as in a Command. False if the command could not be started, or after an interrupt.
bool run_timed(Context *ctx, const RunSetup *setup, const FileCopies *copies, double deadline,
               TimedRun *run);
