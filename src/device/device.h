// The `device` room does every device link: under a host link, in `cuweld dlink` and in libcuweld.
// It takes the archive members that the modules need, has the `plan` room divide the modules into
// images, and has a *back end* make each image's machine code. There are two back ends: NVIDIA's
// programs nvlink and ptxas, and the library nvJitLink.
//
// Start at device_link. The later sections are the layers under the back ends, which -O and
// `cuweld tune` also use directly. Unless a comment says otherwise, a function that returns false
// has reported an error.
#pragma once
#include "cache/cache.h"
#include "format/format.h"
#include "options/options.h"
#include "plan/plan.h"
#include "toolkit/toolkit.h"

// ---- What NVIDIA's tools said (log.c) ----

// A function that needs more registers than a kernel that calls it may use.
typedef struct RegisterFault {
  const char *kernel, *callee;
  unsigned allowed, needed;
} RegisterFault;

// A kernel with `size` bytes of static shared memory, where the GPU has only `room`.
typedef struct SharedFault {
  const char *kernel;
  unsigned size, room;
} SharedFault;

// What the tools said during a link. A symbol or a line is listed once, however many architectures
// gave it.
typedef struct ToolFindings {
  bool failed;
  bool constant_overflow;
  bool too_new;                  // An input is newer than the tool
  bool used_device_runtime;      // An LTO link took the device runtime from libcudadevrt.a
  bool unknown_arch;             // The tool cannot link for the architecture
  Arches lacking_targets;        // The targets that lack an instruction of the code
  Strings undefined, duplicates; // The symbols that are not defined, and those defined twice
  Strings mismatched;            // The symbols whose prototypes or sizes differ between modules
  VEC(SharedFault) shared;
  Strings unknown_stacks; // The kernels whose stack size the tool could not work out
  VEC(RegisterFault) registers;
  Strings explained;                 // The lines of a failed run that cuweld understands
  Strings errors, warnings, remarks; // The lines that cuweld does not understand
} ToolFindings;

// Adds what a tool's log says to `findings`. `succeeded` is the tool's own status, which the log
// may overrule.
void log_read(Arena *arena, const char *log, bool succeeded, ToolFindings *findings);
bool log_warns(const char *log);
void findings_add(Arena *arena, ToolFindings *findings, const ToolFindings *more);
// Returns one line of the log that says why a run failed.
const char *findings_cause(const ToolFindings *findings);
// Whether a run failed for want of registers, shared memory or constant memory.
bool findings_pass_a_limit(const ToolFindings *findings);

// ---- What a back end does ----

// A way to ask a linker whether it takes one chip's machine code for another.
typedef struct CubinAcceptor {
  // Sets `takes` to whether the linker takes this cubin for `target`.
  bool (*ask)(Context *ctx, void *linker, const Module *module, const FatbinEntry *cubin,
              Arch target, bool *takes);
  void *linker;
} CubinAcceptor;

// What a back end made of a plan.
typedef struct BuiltImages {
  Images images; // The plan's images, each with its code and the strategy that it got in the end
  ToolFindings findings;
  Diagnostics messages; // To be reported if this try is the link's last, and has not failed
} BuiltImages;

typedef struct Backend Backend;

struct Backend {
  const char *tool;         // The linker's name, for messages
  const char *message_code; // The code of the diagnostic that shows the linker's warnings
  const char *stack_option; // What turns off its warning of an unknown stack size, or NULL
  // Gets ready to link these modules, and sets the oldest architecture that it can link for.
  bool (*prepare)(Context *ctx, Backend *self, const Modules *modules, unsigned *oldest_arch);
  CubinAcceptor (*acceptor)(Backend *self);
  // Sets the `cubin` of each module that has machine code, so that its symbols are known. With
  // `compile`, it also makes a cubin for each other module that it can.
  bool (*show_symbols)(Context *ctx, Backend *self, const Modules *modules, bool compile);
  // Links the plan's images. If the linker refuses them, this still returns true, reports nothing,
  // and sets `built->findings.failed`.
  bool (*build)(Context *ctx, Backend *self, const Plan *plan, const HostReach *reach,
                BuiltImages *built);
  // Compiles each piece of code by itself, and sets its element of `symbols`, to NULL if the tool
  // refuses it. A back end that cannot do this leaves the pointer NULL.
  bool (*compile_alone)(Context *ctx, Backend *self, const UnreadCodeList *unread,
                        const Cubin **symbols);
};

// ---- One device link (core.c) ----

// The caller's access to its archives. Taking one member can bring in others, which its host code
// needs.
typedef struct MemberSupplier {
  void *data;
  // Lists the modules that are not in the link yet: with `runtime` only the device runtime, and
  // otherwise all the others.
  bool (*offer)(void *data, bool runtime, SpareModules *spares);
  // Takes the chosen members, and brings the `modules` and `host_undefined` of `now` up to date.
  bool (*take)(void *data, const SpareModules *chosen, PlanRequest *now);
  // Adds to `misses` the host symbols that resemble these undefined device symbols. Returns false
  // if it has reported a likelier cause of the failure. The pointer may be NULL.
  bool (*look_around)(void *data, const Strings *names, NearMisses *misses);
} MemberSupplier;

typedef struct DeviceRequest {
  PlanRequest start; // The modules and options of the first try
  // This link takes the place of one of nvcc's, so it must fit wherever that one did.
  bool replaces_nvcc;
  bool may_be_incomplete; // Undefined symbols can be left to a later link
  HostReach reach;
  MemberSupplier supplier;
  Backend *backend;
} DeviceRequest;

typedef struct DeviceResult {
  bool ok;                  // If this is false, errors have been reported
  Plan plan;                // The last plan that was tried. If `ok`, its images have their code
  bool has_only_duplicates; // The link failed, and only on symbols that are defined twice
} DeviceResult;

// Carries out a device link, trying again as often as a failure shows a way, and reports its
// messages.
DeviceResult device_link(Context *ctx, const DeviceRequest *request);

// ---- Running NVIDIA's programs (tool_runner.c) ----

// Chooses a toolkit for a link, and runs that toolkit's programs.
typedef struct ToolRunner {
  const LinkOptions *options;
  Cache cache;
  const Toolkit *toolkit;     // The one in use, which is found when it is first needed
  const char *device_runtime; // The line's own libcudadevrt.a, or NULL for the toolkit's
  const Toolkit *preferred;   // The toolkit that the line's own -L leads to, or NULL
  const Toolkit *fallback;    // The toolkit that LIBRARY_PATH leads to, or NULL
  unsigned compiler;          // The newest CUDA that compiled a host object, as 131, or 0
  unsigned needed;            // The oldest CUDA that can read every module seen so far
  bool host_is_cooperative;   // Host code on the line makes a cooperative launch
  bool has_warned;            // The user was told that major versions of CUDA are mixed
  size_t runs;                // How many jobs were started, which numbers their folders
} ToolRunner;

// A file in the folder where a tool runs. It is a symbolic link to `target` if that is set, and
// otherwise holds `bytes`.
typedef struct ToolInput {
  const char *name;
  Span bytes;
  const char *target;
} ToolInput;

// One run of a tool. The caller sets the first group of fields, and tool_runner_run the second.
typedef struct ToolJob {
  const char *tool;    // "nvlink" or "ptxas"
  const char *subject; // What it works on, for messages
  Strings arguments;
  VEC(ToolInput) inputs;
  bool uncacheable;
  bool makes_text; // Its output is PTX, and not a cubin

  bool succeeded;
  const char *log;
  Span output, side_output;
} ToolJob;

typedef VEC(ToolJob) ToolJobs;

// The kinds of cubin that ptxas can make.
typedef enum PtxasForm {
  PTXAS_RELOCATABLE, // For nvlink, with code as under -dc
  PTXAS_WHOLE,       // For nvlink too, but with code as without -dc
  PTXAS_RUNNABLE     // Ready to load, with no link
} PtxasForm;

ToolRunner tool_runner_open(Context *ctx, const LinkOptions *options);
// Chooses the best toolkit for these modules and for those of earlier calls, and returns it, or
// NULL if there is none. It may be too old for the modules. Reports nothing.
const Toolkit *tool_runner_choose(Context *ctx, ToolRunner *tool_runner, const Modules *modules);
// Chooses a toolkit as tool_runner_choose does, but reports an error unless it is new enough.
bool tool_runner_require_toolkit(Context *ctx, ToolRunner *tool_runner, const Modules *modules);
// Warns if the toolkit has another major version than the CUDA that compiled the objects. Call it
// once a device link is done.
void tool_runner_warn_of_major(Context *ctx, const ToolRunner *tool_runner);
// Runs the jobs side by side, or takes their results from the cache. It is an error if a tool
// cannot be run or crashes. A job that the tool merely refuses only has `succeeded` false.
bool tool_runner_run(Context *ctx, ToolRunner *tool_runner, ToolJob *jobs, size_t count);
// Reports a job that the tool refused, with its whole log. Returns false.
bool report_refused_job(Context *ctx, const ToolJob *job);
// Returns a job that runs ptxas on this text.
ToolJob ptxas_job(Arena *arena, const char *subject, Span text, Arch arch, const Codegen *codegen,
                  PtxasForm form);
// Adds the words of --launcher to `argv`, if the option was given. It is an error if its program
// cannot be found.
bool launcher_add_words(Context *ctx, const LinkOptions *options, Strings *argv);

// ---- Runs of nvlink (nvlink.c, pack.c) ----

// One module's code for the architecture being linked.
typedef struct LinkPiece {
  const Module *module;
  FatbinEntry entry;
  bool is_apart; // It is LTO-IR whose options differ from the run's, so it is compiled by itself
} LinkPiece;

// The link of one image for one architecture. The caller sets the first group of fields, and
// nvlink_run the second.
typedef struct NvlinkRun {
  Arch arch;
  Codegen lto; // The options with which LTO-IR is compiled
  VEC(LinkPiece) pieces;
  const LinkOptions *options;
  const Strings *only_kept; // The kernels and variables to keep, or NULL for all
  EmptyDefinitions blanks;  // For the symbols of modules that have no code for `arch`
  bool makes_ptx;           // Stop after LTO, and give the PTX that it wrote

  Span output;
  ToolFindings findings;
} NvlinkRun;

// A piece of PTX or LTO-IR that is to be compiled by itself.
typedef struct LonePiece {
  LinkPiece *piece;
  Arch arch;
  const LinkOptions *options;
} LonePiece;

typedef VEC(LonePiece) LonePieces;

// Returns the run that links an image's modules as they are, less those with no code for `arch`.
NvlinkRun nvlink_plain_run(Arena *arena, const Plan *plan, const Image *image, Arch arch);
// Carries out the runs side by side. It is an error if nvlink cannot be run. A link that nvlink
// refuses only has `findings.failed` set.
bool nvlink_run(Context *ctx, ToolRunner *tool_runner, NvlinkRun *const *runs, size_t count);
// Makes a relocatable cubin of each piece, with its module's options, and returns the job of each.
// A job that the tool refused has `succeeded` false. Returns NULL if a tool could not be run.
const ToolJob *compile_lone_pieces(Context *ctx, ToolRunner *tool_runner, const LonePieces *lones);
// Sets the `fatbin` of an image whose `code` has been linked. It is an error if that code lacks one
// of the modules' kernels.
bool image_pack(Context *ctx, const Plan *plan, Image *image);

// ---- The back end of NVIDIA's programs (tool_backend.c) ----
// The `whole` room wraps this back end, to do the work of -O.

typedef struct ToolBackend {
  Backend backend;
  ToolRunner tool_runner;
} ToolBackend;

ToolBackend tools_open(Context *ctx, const LinkOptions *options);
// Links and packs each image of `built` that has no code yet, from its modules as they are.
bool link_plainly(Context *ctx, ToolRunner *tool_runner, const Plan *plan, BuiltImages *built);
// Describes each image in the output of -v.
void trace_images(Context *ctx, const Images *images);

// ---- The back end of nvJitLink (jitlink.c) ----

// The caller sets `backend` from jitlink_backend, and fills in the other fields itself.
typedef struct JitlinkBackend {
  Backend backend;
  const NvLibraries *libraries;
  Arch arch;
  Strings options; // nvJitLink's own options, from libcuweld's caller
  // Compiles a module's source again, to a relocatable cubin. The result is empty for a module that
  // came from no source.
  Span (*compile_source)(void *data, const Module *module);
  void *data;
} JitlinkBackend;

Backend jitlink_backend(void);

// ---- Checking whether a device link is stale (recheck.c) ----

// The host object that a module is in.
typedef struct ModuleHolder {
  Span bytes;
  bool holds_more; // It also holds other modules, or a device link
} ModuleHolder;

typedef struct RecheckRequest {
  const Fatbin *image;           // What the old link made
  Modules modules;               // In the order in which the old link took them
  VEC(ModuleHolder) objects;     // One for each module, or none if any is in no object on the line
  const LinkOptions *options;    // The old link's, as far as it records them
  const char *device_runtime;    // The line's libcudadevrt.a, or NULL
  const ToolRunner *tool_runner; // Its toolkits are the first places to look for the old link's
} RecheckRequest;

typedef enum RecheckOutcome {
  RECHECK_OUTCOME_SAME,       // The modules give the same code as the image has
  RECHECK_OUTCOME_OTHER_CODE, // They give other code, so the image is stale
  RECHECK_OUTCOME_FAILS,      // They no longer link
  // There is no telling: the nvlink that made the image is not here, and another gives other code.
  RECHECK_OUTCOME_NO_TOOLKIT,
} RecheckOutcome;

typedef struct Recheck {
  RecheckOutcome outcome;
  Strings undefined; // The undefined symbols, if the modules no longer link
} Recheck;

// Links the modules again as nvcc would, and compares the result with the image. Reports nothing.
Recheck recheck_image(Context *job, const RecheckRequest *request);
