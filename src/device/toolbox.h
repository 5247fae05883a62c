// Runs NVIDIA's tools side by side, through the cache.
#pragma once
#include "cache/cache.h"
#include "options/codegen.h"
#include "options/link.h"
#include "toolkit/toolkit.h"

typedef struct Toolbox {
  const LinkOptions *options;
  Cache cache;
  const Toolkit *toolkit;     // Found when it is first needed
  const char *device_runtime; // The line's own libcudadevrt.a, or NULL for the toolkit's
  const Toolkit *preferred;   // The one that the line's own -L leads to, or NULL
  const Toolkit *fallback;    // The one that LIBRARY_PATH leads to, or NULL
  unsigned compiler;          // The newest CUDA that compiled a host object, as 131, or 0
  unsigned needed;            // The oldest that reads all the modules that it was shown
  bool host_is_cooperative;   // Host code on the line calls for a cooperative launch
  bool has_warned;            // Of another major version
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
  bool makes_text; // Its output is PTX, and not a cubin

  bool succeeded;
  const char *log;
  Span output, side_output;
} ToolJob;

typedef VEC(ToolJob) ToolJobs;

// nvlink takes the first two: code as under -dc, and code as without it. The last is ready to run.
typedef enum PtxasForm { PTXAS_RELOCATABLE, PTXAS_WHOLE, PTXAS_RUNNABLE } PtxasForm;

Toolbox toolbox_open(Context *ctx, const LinkOptions *options);
// The best toolkit for these modules and for those that it was shown before, or NULL. It may be too
// old for them. Reports nothing.
const Toolkit *toolbox_choose(Context *ctx, Toolbox *toolbox, const Modules *modules);
// The same, but reports an error unless there is one that is new enough.
bool toolbox_suit(Context *ctx, Toolbox *toolbox, const Modules *modules);
// Once a device link is done: warns if its toolkit has another major version than the objects.
void toolbox_warn_of_major(Context *ctx, const Toolbox *toolbox);
// False if a tool could not be run or crashed. A job that the tool refused has `succeeded` false.
bool toolbox_run(Context *ctx, Toolbox *toolbox, ToolJob *jobs, size_t count);
// Reports a job that the tool refused, with its whole log. Returns false.
bool report_refused_job(Context *ctx, const ToolJob *job);
// A run of ptxas on this text.
ToolJob ptxas_job(Arena *arena, const char *subject, Span text, Arch arch, const Codegen *codegen,
                  PtxasForm form);
