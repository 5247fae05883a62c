// Runs NVIDIA's tools side by side, through the cache.
#pragma once
#include "cache/cache.h"
#include "format/module.h"
#include "link/options.h"
#include "toolkit/toolkit.h"

typedef struct Toolbox {
  Context *ctx;
  const LinkOptions *options;
  Cache cache;
  const Toolkit *toolkit;     // Found when it is first needed
  const char *device_runtime; // The line's own libcudadevrt.a, or NULL for the toolkit's
  size_t runs;
} Toolbox;

// A file in the folder where a tool runs: these bytes, or else a link to `target`.
typedef struct ToolInput {
  const char *name;
  Span bytes;
  const char *target;
} ToolInput;

// The names that a job's arguments give its results. Tools write their arguments into what they
// make, so a job names no path outside its folder.
#define TOOL_OUTPUT "out.cubin"
#define TOOL_SIDE_OUTPUT "side.txt"

typedef struct ToolJob {
  const char *tool;    // "nvlink" or "ptxas"
  const char *subject; // For messages
  Strings arguments;
  VEC(ToolInput) inputs;
  bool uncacheable;

  bool succeeded;
  const char *log;
  Span output, side_output;
} ToolJob;

Toolbox toolbox_open(Context *ctx, const LinkOptions *options);
// NULL after reporting that there is none.
const Toolkit *toolbox_toolkit(Toolbox *toolbox);
// Moves to a toolkit that is new enough for these modules, or reports both versions.
bool toolbox_suit(Toolbox *toolbox, const Modules *modules);
// False if a tool could not be run or crashed. A job that the tool refused has `succeeded` false.
bool toolbox_run(Toolbox *toolbox, ToolJob *jobs, size_t count);
// Reports a job that the tool refused, with its whole log. Returns false.
bool toolbox_report(Toolbox *toolbox, const ToolJob *job);

// Reads the symbols of each module that has machine code. With `assemble`, also of those that have
// PTX, which costs a run of ptxas.
bool toolbox_read_symbols(Toolbox *toolbox, const Modules *modules, bool assemble);
