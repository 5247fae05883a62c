// What other rooms may call of the `tune` room.
#pragma once
#include "format/format.h"
#include "options/options.h"
#include "shrink/shrink.h"
#include "toolkit/toolkit.h"
#include "whole/whole.h"

#include <jansson.h>

// ---- apply.c ----

typedef struct TuningTarget {
  const char *name;  // For messages
  const char *path;  // It is replaced
  Modules objects;   // The fatbins of its objects, with or without -dc, and with their kept PTX
  Strings libraries; // The paths of the shared libraries with device code that it was linked with
} TuningTarget;

// One note tells of the entries that are old, name no kernel, or cannot be applied. False after an
// error, such as a damaged tuning file.
bool tuning_apply(Context *ctx, const LinkOptions *options, const TuningTarget *target);

// ---- frames.c ----

typedef struct PrintedFrames {
  Strings names; // Each is a kernel's name, a space, and the name of itself or of a function
  Map sizes;     // By those names
} PrintedFrames;

// ---- host_file.c ----

typedef struct HostFile {
  const char *name; // For messages
  const char *path;
  FatbinSurvey survey;
  const FatbinSection *images; // The section of those that a GPU loads, or NULL
  Modules modules;             // From nvcc -dc, in the order of the host link
  bool launches_cooperatively; // Its host code may ask for a cooperative launch
} HostFile;

// ---- timed_run.c ----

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

// ---- variant.c ----

typedef enum Knob {
  KNOB_CODE,      // In a linked image: whole-program code, which is the default, or relocatable
  KNOB_REGISTERS, // The most that the kernel may use
  KNOB_LOADS,     // The cache hint on its loads from global memory
  KNOB_STORES,
  KNOB_USAGE,   // How freely ptxas spends registers
  KNOB_VECTORS, // Which of its accesses are joined, behind a guard
  KNOB_LOOPS,   // Which of its loops get a copy without their rare calls
  KNOB_COUNT,
} Knob;

// A knob at 0 is left alone, so a zeroed variant stands for the kernel's original code.
typedef struct Variant {
  unsigned knobs[KNOB_COUNT];
} Variant;

bool variant_is_original(Variant variant);
const char *variant_text(Arena *arena, Variant variant); // "whole code, 48 registers, loads cs"

// ---- proposals.c ----

typedef struct SearchedKernel {
  unsigned registers, most_registers;
  bool is_fixed[KNOB_COUNT];
  Digest code; // Of the original
} SearchedKernel;

// ---- ptx_text.c ----

typedef struct TextFunction {
  const char *name;
  bool is_kernel;
  Span body;
  Span register_limit; // Its .maxnreg directive. If it has none, this is empty and ends the header

  // What its directives promise. 0 where they say nothing.
  unsigned most_registers;
  uint64_t block_threads, resident_blocks;
} TextFunction;

typedef struct PtxText {
  Span text;
  VEC(TextFunction *) functions; // Those with a body, in order
  Map names;
} PtxText;

typedef VEC(const PtxText *) PtxTexts;

// ---- tuning.c ----

typedef struct TuningEntry {
  const char *name;
  Arch arch;
  Variant variant;

  // What was measured. Each may be NULL, false or 0.
  const char *file;    // The base name of the program or library
  const char *source;  // The digest of the kernel's PTX
  const char *toolkit; // The version of the tools that made the variant
  bool adds_code;      // The file had no machine code for just this GPU
  double speedup;
} TuningEntry;

typedef struct Tuning {
  const char *path;
  json_t *json; // It lasts as long as the context
  VEC(TuningEntry) entries;
} Tuning;

// Each is false after an error that names the place.
bool tuning_parse(Context *ctx, const char *path, Span text, Tuning *tuning);
bool tuning_read(Context *ctx, const char *path, Tuning *tuning);

// Adds a variant's fields to a JSON object, and returns that.
json_t *variant_json(json_t *object, Variant variant);

// ---- launches.c ----

// A cubin that is ready to run, as far as launches depend on it.
typedef struct RunnableCode {
  Cubin cubin;
  Kernels kernels;
  CallTree tree;
  CallCycles cycles;
  Map symbols, kernel_names, nodes; // By name: defined symbols, `kernels`, and the tree's kernels
} RunnableCode;

// What the program's author has said of a kernel's registers and launches.
typedef struct Promises {
  const TextFunction *directives; // Or NULL
  unsigned file_limit;            // From -maxrregcount, or 0
  bool is_cooperative;
} Promises;

unsigned most_registers(const Kernel *original, Arch arch, Promises promises);

// ---- search.c ----
// The search for each hot kernel's fastest variant. It runs nothing itself, and so can be tested on
// made-up timings. A *trial* gives each kernel one variant, and one run of the command times it.

// Median times of the original and of what was kept, and the relative noise of one run.
typedef struct Comparison {
  double before, after, noise;
} Comparison;

// ---- image.c ----

// Why a kernel cannot be tuned.
typedef struct Hindrance {
  const char *why; // NULL if it can
  const char *fix; // Or NULL
} Hindrance;

typedef struct TunableImage {
  const HostFile *file;
  const FoundFatbin *piece;
  const FatbinEntry *loaded; // The cubin that the GPU takes, or NULL if the driver compiles PTX
  Arch arch;                 // Of the new code
  Strings kernels;

  // The rest is set by image_prepare.
  bool is_prepared;
  Hindrance hindrance;
  const RunnableCode *original;
  PtxTexts texts;
  Map codegens; // By a kernel's name: the options of the file that defines it
  bool is_cooperative;
  // For a whole program: its kernels whose depth of calls has no bound, and then its frames.
  Strings unbounded;
  PrintedFrames frames;
  // A device link made it without LTO. It then has its plain link, and the names of all that has
  // other code than that gives.
  bool has_parts;
  Target target;
  Map optimized;
} TunableImage;

typedef VEC(TunableImage *) TunableImages;

// ---- hot_kernels.c ----

typedef struct KernelChoice {
  Strings only;       // The files whose kernels may be tuned. None allows all
  const char *filter; // A pattern as in `cuweld inspect`, or NULL
} KernelChoice;

typedef struct SeenKernel {
  const char *name;
  uint64_t launches, shape;
  bool changes_shape; // From one run of the original to the next
  double milliseconds, share;
  const HostFile *file; // One that holds it, or NULL
  TunableImages images; // Those that get its variants. None unless it is searched
  Hindrance hindrance;  // Why it is not searched, if it is hot and was asked for
  const char *left_out; // Why it was not even looked at, or NULL
  Digest source;
  SearchedKernel searched;
} SeenKernel;

// ---- request ----
// What `cuweld tune` is asked for.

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

// ---- session.c ----

typedef struct KernelOutcome {
  const SeenKernel *kernel;
  Variant variant;
  Comparison time; // In milliseconds
} KernelOutcome;

typedef struct TuneOutcome {
  unsigned gpu;
  size_t runs;
  bool was_interrupted;
  VEC(KernelOutcome) kernels; // The longest first
  Comparison total;
  FileCopies copies;  // None if nothing was gained
  const char *tuning; // The file that was written, or NULL
  Command command;    // What runs the copies
} TuneOutcome;

// False after an error. After an interrupt it still writes what has been confirmed.
bool tune_command(Context *ctx, const TuneRequest *request, TuneOutcome *outcome);
