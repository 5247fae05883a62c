// What other rooms may call of the `device` room.
#pragma once
#include "cache/cache.h"
#include "format/format.h"
#include "options/options.h"
#include "plan/plan.h"
#include "toolkit/toolkit.h"

// ---- accepted.c ----

typedef struct CubinAcceptor {
  // Sets `takes` to whether the linker takes this cubin for `target`. False after an error.
  bool (*ask)(Context *ctx, void *linker, const Module *module, const FatbinEntry *cubin,
              Arch target, bool *takes);
  void *linker;
} CubinAcceptor;

// ---- launcher.c ----

// Adds the launcher's words, if there is one. False after reporting that it cannot be found.
bool launcher_add_words(Context *ctx, const LinkOptions *options, Strings *argv);

// ---- log.c ----

// A function that needs more registers than a kernel that calls it may use.
typedef struct RegisterFault {
  const char *kernel, *callee;
  unsigned allowed, needed;
} RegisterFault;

// A kernel with too much static shared memory.
typedef struct SharedFault {
  const char *kernel;
  unsigned size, room;
} SharedFault;

// What the runs of a link said, each thing once however many architectures said it.
typedef struct ToolFindings {
  bool failed;
  bool constant_overflow;
  bool too_new;                  // An input is newer than the tool
  bool used_device_runtime;      // An LTO link took it from libcudadevrt.a by itself
  bool unknown_arch;             // The tool cannot link for the architecture
  Arches lacking_targets;        // Those that lack an instruction of the code
  Strings undefined, duplicates; // Symbols
  Strings mismatched;            // Symbols whose prototypes or sizes differ between modules
  VEC(SharedFault) shared;
  Strings unknown_stacks; // Kernels
  VEC(RegisterFault) registers;
  Strings explained;                 // The error lines that the fields above come from
  Strings errors, warnings, remarks; // Lines that cuweld does not know
} ToolFindings;

// Adds to `findings`. `succeeded` is what the tool itself says of the run.
void log_read(Arena *arena, const char *log, bool succeeded, ToolFindings *findings);
void findings_add(Arena *arena, ToolFindings *findings, const ToolFindings *more);
// One line that says why a run failed.
const char *findings_cause(const ToolFindings *findings);
bool log_warns(const char *log);
// Whether a run failed for want of registers, shared memory or constant memory.
bool findings_pass_a_limit(const ToolFindings *findings);

// ---- pack.c ----

// Sets the fatbin of an image that has its `code`. An error if that lacks one of the kernels.
bool image_pack(Context *ctx, const Plan *plan, Image *image);

// ---- toolbox.c ----

typedef struct ToolRunner {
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
} ToolRunner;

// A file in the folder where a tool runs: these bytes, or else a link to `target`.
typedef struct ToolInput {
  const char *name;
  Span bytes;
  const char *target;
} ToolInput;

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

ToolRunner tool_runner_open(Context *ctx, const LinkOptions *options);
// The best toolkit for these modules and for those that it was shown before, or NULL. It may be too
// old for them. Reports nothing.
const Toolkit *tool_runner_choose(Context *ctx, ToolRunner *tool_runner, const Modules *modules);
// The same, but reports an error unless there is one that is new enough.
bool tool_runner_suit(Context *ctx, ToolRunner *tool_runner, const Modules *modules);
// Once a device link is done: warns if its toolkit has another major version than the objects.
void tool_runner_warn_of_major(Context *ctx, const ToolRunner *tool_runner);
// False if a tool could not be run or crashed. A job that the tool refused has `succeeded` false.
bool tool_runner_run(Context *ctx, ToolRunner *tool_runner, ToolJob *jobs, size_t count);
// Reports a job that the tool refused, with its whole log. Returns false.
bool report_refused_job(Context *ctx, const ToolJob *job);
// A run of ptxas on this text.
ToolJob ptxas_job(Arena *arena, const char *subject, Span text, Arch arch, const Codegen *codegen,
                  PtxasForm form);

// ---- recheck.c ----

// The host object that a module is in.
typedef struct ModuleHolder {
  Span bytes;
  bool holds_more; // Other modules too, or a device link
} ModuleHolder;

typedef struct RecheckRequest {
  const Fatbin *image;
  Modules modules;               // In the order in which the link took them
  VEC(ModuleHolder) objects;     // One for each, or none if a module is in no object on the line
  const LinkOptions *options;    // As far as the link records them
  const char *device_runtime;    // The line's libcudadevrt.a, or NULL
  const ToolRunner *tool_runner; // Where to look first for the link's toolkit
} RecheckRequest;

typedef enum RecheckOutcome {
  RECHECK_OUTCOME_SAME,
  RECHECK_OUTCOME_OTHER_CODE,
  RECHECK_OUTCOME_FAILS,      // The modules no longer link
  RECHECK_OUTCOME_NO_TOOLKIT, // The nvlink that made the image is not here, and another gives other
                              // code
} RecheckOutcome;

typedef struct Recheck {
  RecheckOutcome recheck_outcome;
  Strings undefined; // The symbols for want of which they do not link
} Recheck;

// Reports nothing.
Recheck recheck_image(Context *job, const RecheckRequest *request);

// ---- backend ----
// A back end makes the machine code of a plan. There are two: NVIDIA's programs (tools.h), and the
// library nvJitLink (jitlink.h). The room `whole` puts -O's work ahead of the first.

typedef struct BuiltImages {
  Images images; // The plan's, each with its code and with the strategy that it got in the end
  ToolFindings findings;
  Diagnostics messages; // To be reported if this try is the link's last, and has not failed
} BuiltImages;

typedef struct Backend Backend;

// Each function is false after reporting an error.
struct Backend {
  const char *tool;         // For messages
  const char *message_code; // Of the diagnostic that shows its warnings
  const char *stack_option; // What turns off its warning of an unknown stack size, or NULL
  // Gets ready to link these modules, and gives the oldest architecture that it can link for.
  bool (*prepare)(Context *ctx, Backend *self, const Modules *modules, unsigned *oldest_arch);
  CubinAcceptor (*judge)(Backend *self);
  // Sets the `cubin` of each module that has machine code. With `compile`, also of each that it can
  // make some for.
  bool (*show_symbols)(Context *ctx, Backend *self, const Modules *modules, bool compile);
  // A link that the tool refuses is no error here: `built->findings.failed` is then set.
  bool (*build)(Context *ctx, Backend *self, const Plan *plan, const HostReach *reach,
                BuiltImages *built);
  // Compiles each piece of code alone, and sets its symbols, or NULL if the tool refuses it. This
  // function may be NULL.
  bool (*compile_alone)(Context *ctx, Backend *self, const UnreadCodeList *unread,
                        const Cubin **symbols);
};

// ---- jitlink.c ----

typedef struct Jitlink {
  Backend backend;
  const NvLibraries *libraries;
  Arch arch;
  Strings options; // nvJitLink's own, from the caller
  // A module that was compiled from source, as a relocatable cubin. Empty for any other.
  Span (*compile_source)(void *data, const Module *module);
  void *data;
} Jitlink;

// All but `backend` is the caller's to fill in.
Backend jitlink_backend(void);

// ---- nvlink.c ----
// Runs of nvlink.

// One module's code for the architecture being linked.
typedef struct LinkPiece {
  const Module *module;
  FatbinEntry entry;
  bool is_apart; // LTO-IR whose options are not the run's
} LinkPiece;

typedef struct NvlinkRun {
  Arch arch;
  Codegen lto;
  VEC(LinkPiece) pieces;
  const LinkOptions *options;
  const Strings *only_kept; // The kernels and variables to keep, or NULL for all
  EmptyDefinitions blanks;
  bool makes_ptx;

  Span output;
  ToolFindings findings;
} NvlinkRun;

// PTX or LTO-IR that is compiled by itself.
typedef struct LonePiece {
  LinkPiece *piece;
  Arch arch;
  const LinkOptions *options;
} LonePiece;

typedef VEC(LonePiece) LonePieces;

// The run that links an image's modules as they are, less those with no code for `arch`.
NvlinkRun nvlink_plain_run(Arena *arena, const Plan *plan, const Image *image, Arch arch);
// Makes a relocatable cubin of each, with its module's options, and gives the jobs that did so. One
// that the tool refused has not `succeeded`. NULL if a tool could not be run.
const ToolJob *compile_lone_pieces(Context *ctx, ToolRunner *tool_runner, const LonePieces *lones);
// Side by side. False if nvlink could not be run; a link that it refused has `findings.failed`.
bool nvlink_run(Context *ctx, ToolRunner *tool_runner, NvlinkRun *const *runs, size_t count);

// ---- request ----
// What a device link is given.

// Whoever holds the archives. Taking a member can bring in others, which its host code needs.
typedef struct MemberSupplier {
  void *data;
  // The modules that are not in the link yet: the device runtime, or else all the others.
  bool (*offer)(void *data, bool runtime, SpareModules *spares);
  // Takes these, and brings the `modules` and `host_undefined` of `now` up to date.
  bool (*take)(void *data, const SpareModules *chosen, PlanRequest *now);
  // Adds the host symbols that resemble these undefined ones. False after reporting a likelier
  // cause. It may be NULL.
  bool (*look_around)(void *data, const Strings *names, NearMisses *misses);
} MemberSupplier;

typedef struct DeviceRequest {
  PlanRequest start;
  bool replaces_nvcc;     // The build has a device link of its own, which must not fare worse
  bool may_be_incomplete; // Undefined symbols can be left to a later link
  HostReach reach;
  MemberSupplier supplier;
  Backend *backend;
} DeviceRequest;

// ---- core.c ----

typedef struct DeviceResult {
  bool ok;                  // Else errors have been reported
  Plan plan;                // The last that was tried. If `ok`, its images have their code
  bool has_only_duplicates; // The link failed, and only on symbols that are defined twice
} DeviceResult;

DeviceResult device_link(Context *ctx, const DeviceRequest *request);

// ---- tools.c ----

typedef struct ToolBackend {
  Backend backend;
  ToolRunner tool_runner;
} ToolBackend;

ToolBackend tools_open(Context *ctx, const LinkOptions *options);
// Builds those of `built`'s images that have no code yet.
bool link_plainly(Context *ctx, ToolRunner *tool_runner, const Plan *plan, BuiltImages *built);
void trace_images(Context *ctx, const Images *images); // For -v
