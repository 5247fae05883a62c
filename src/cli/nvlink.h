// Watching the runs of nvlink under one nvcc. The hook starts a cuweld in the place of each, and a
// private folder joins those to the cuweld that runs nvcc.
#pragma once
#include "base/process.h"
#include "cli/cli.h"

typedef struct Watch {
  bool skips_nvlink;      // nvcc is stopped where nvlink would start, and not only where it fails
  bool ends_in_host_link; // So what cuweld sees of nvlink is of use only until nvcc ends
  // nvlink's words are held back until this many runs have succeeded, since a later one may fail.
  size_t runs;
  // For each input of nvcc's line, a name for the object that nvcc compiles from it, or "".
  // watch_begin makes a path of each name, where the object is saved if nvcc is stopped.
  Strings objects;
  const char *folder; // Set by watch_begin
} Watch;

typedef struct WatchResult {
  bool has_stopped; // nvcc ended at nvlink, and the objects are saved
  bool is_empty; // It was stopped because no run had code for its architecture, though none failed
  const char *words; // What nvlink said and has not been shown
} WatchResult;

// Adds to nvcc's variables. That nvcc must be a child of this process.
bool watch_begin(Context *ctx, Watch *watch, Strings *env);
WatchResult watch_end(Arena *arena, const Watch *watch);
// cuweld in the place of an nvlink that the hook has stopped. Returns the exit status.
int run_nvlink(Cli *cli, Command *command);
