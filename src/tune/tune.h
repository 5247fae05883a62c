// The `tune` room finds faster machine code for a finished program's kernels by timing the
// program's own runs. It puts that code into copies of the program's files (`cuweld tune`), or into
// the output of a later link (--tuning). Both make the code by the same steps.
//
// A *variant* is one way to make a kernel's machine code from its PTX, and a *knob* is one of the
// things that a variant can set, such as a register limit. No variant changes what a kernel
// computes. The *tuning file* stores the variant that was chosen for each kernel and GPU.
//
// Start at session.c, which has the steps of `cuweld tune`, or at apply.c for those of --tuning.
#pragma once
#include "format/format.h"
#include "options/options.h"
#include "shrink/shrink.h"
#include "toolkit/toolkit.h"
#include "whole/whole.h"

#include <jansson.h>

// ---- Variants (variant.c) ----

typedef enum Knob {
  KNOB_CODE,      // In a linked image: whole-program code, which is the default, or relocatable
  KNOB_REGISTERS, // The most registers that the kernel may use
  KNOB_LOADS,     // The cache hint on its loads from global memory
  KNOB_STORES,    // The cache hint on its stores to global memory
  KNOB_USAGE,     // How freely ptxas spends registers
  KNOB_VECTORS,   // Which of its accesses are joined into vectors, behind a guard
  KNOB_LOOPS,     // Which of its loops get a copy without their rare calls
  KNOB_COUNT,
} Knob;

// A knob at 0 is left alone, so a zeroed variant stands for the kernel's original code.
typedef struct Variant {
  unsigned knobs[KNOB_COUNT];
} Variant;

bool variant_is_original(Variant variant);
// Describes a variant for a message, such as "code whole, 48 registers, loads cs".
const char *variant_text(Arena *arena, Variant variant);

// ---- The tuning file (tuning.c) ----

typedef struct TuningEntry {
  const char *name; // The kernel's symbol
  Arch arch;
  Variant variant;

  // These record how the variant was measured. Each may be NULL, false or 0.
  const char *file;    // The base name of the program or library
  const char *source;  // The digest of the kernel's PTX
  const char *toolkit; // The version of the tools that made the variant
  bool adds_code;      // The file had no machine code for exactly this GPU
  double speedup;
} TuningEntry;

typedef struct Tuning {
  const char *path;
  json_t *json; // The whole file, with any unknown fields. The context frees it
  VEC(TuningEntry) entries;
} Tuning;

// Reads a tuning file. Returns false after reporting an error that names the damaged place.
bool tuning_read(Context *ctx, const char *path, Tuning *tuning);
// Adds a variant's fields to a JSON object, as the tuning file spells them, and returns the object.
json_t *variant_json(json_t *object, Variant variant);

// ---- Applying a tuning file to a link's output (apply.c) ----

// A program or library that has just been linked.
typedef struct TuningTarget {
  const char *name;  // For messages
  const char *path;  // The file, which is replaced by its tuned form
  Modules objects;   // The fatbins of its objects, with or without -dc, and with their kept PTX
  Strings libraries; // The paths of the shared libraries with device code that it was linked with
} TuningTarget;

// Gives the target's kernels the variants in `options->tuning`. One note lists the entries that are
// old, name no kernel, or cannot be applied. Returns false after an error, such as a damaged tuning
// file.
bool tuning_apply(Context *ctx, const LinkOptions *options, const TuningTarget *target);

// ---- Tuning a command (session.c) ----

// What all runs of the user's command share.
typedef struct RunSetup {
  Strings argv;
  const char *input;     // The file that each run reads as its standard input
  const char *check;     // A shell command that judges each run, or NULL
  const char *cupti;     // The path of NVIDIA's library that times kernels
  const char *libraries; // The folder of the two libraries that are built from runtime/tune
} RunSetup;

// The kernels that the user allows to be tuned.
typedef struct KernelChoice {
  Strings only;       // The files whose kernels may be tuned. An empty list allows all
  const char *filter; // A pattern for their names, as in `cuweld inspect`, or NULL
} KernelChoice;

typedef struct TuneProgress {
  size_t run, runs; // The run that is starting, counted from 1, and how many are expected in all
  double left_ms;   // The expected time to the end, or 0 while that is not known
  bool is_building; // The run's variants are still being made
} TuneProgress;

typedef struct TuneRequest {
  RunSetup setup;
  const LinkOptions *options;
  GpuNumbers gpus; // The architecture of each device, by its ordinal
  KernelChoice choice;
  size_t most_runs;
  double deadline;    // The clock_ms() at which the search must have ended, or 0
  const char *folder; // Where the copies go, or NULL to replace the originals
  const char *tuning; // The file to add to, or NULL to name it after the tuned program

  void (*on_progress)(void *data, TuneProgress progress);
  void *data;
} TuneRequest;

// The median times of the original and of the code that was kept, and the relative noise of one
// run. `after` and `noise` are 0 where they were not measured.
typedef struct TimeComparison {
  double before, after, noise;
} TimeComparison;

typedef struct KernelOutcome {
  const char *name;
  const char *path; // Of a file that holds the kernel, or NULL
  uint64_t launches;
  double share;         // Of the first run's kernel time, from 0 to 1
  const char *left_out; // Why it was not considered for the search, or NULL
  const char *obstacle; // Why it cannot be tuned although it was considered, or NULL
  bool is_searched;
  Variant variant;     // The one that was kept
  TimeComparison time; // In milliseconds
} KernelOutcome;

// A file that a run uses in the place of another.
typedef struct FileCopy {
  const char *original, *copy;
  Strings folders; // The folders that the original finds libraries in through $ORIGIN
} FileCopy;

typedef VEC(FileCopy) FileCopies;

typedef struct TuneOutcome {
  unsigned gpu; // The architecture that was measured, as 90 for sm_90
  size_t runs;
  bool was_interrupted;
  VEC(KernelOutcome) kernels; // The longest first
  TimeComparison total;
  FileCopies copies;  // Empty if nothing was gained
  const char *tuning; // The tuning file that was written, or NULL
  Command command;    // The command that runs the copies
} TuneOutcome;

// Searches for faster variants of the command's hot kernels, and writes the copies and the tuning
// file if any gains. After an interrupt it still writes what has been confirmed. Returns false
// after an error.
bool tune_command(Context *ctx, const TuneRequest *request, TuneOutcome *outcome);
