// What the files of the `whole` room share, and no other room may call.
#pragma once
#include "whole/whole.h"

// ---- images.c ----
// Builds the images that -O chose a strategy for.

// An image that it cannot build, or that would gain nothing, comes back with no code and the plain
// strategy, and with the reason.
BuiltImages build_optimized(Context *ctx, ToolRunner *tool_runner, const Plan *plan,
                            const HostReach *reach);

// ---- line_names.c ----

bool has_line_names(Span text);
// Returns a part's PTX, changed so that ptxas leaves room for any offset. The cubin of such a text
// must go through line_names_place.
Span line_names_reserve(Arena *arena, Span text);
// Gives the offsets that have that room their final values, in copies of the run's cubins.
bool line_names_place(Context *ctx, NvlinkRun *run);

// ---- lto_check.c ----

// Gives the image a register limit, or the plain strategy, if a kernel would need more under LTO.
// Each change is told in its setbacks. False if nvlink could not be run.
bool restrain_lto(Context *ctx, ToolRunner *tool_runner, const Plan *plan, Image *image);

// ---- merged_ptx.c ----

// The plan must have one image. Its `code` is the PTX of its newest architecture.
bool build_merged_ptx(Context *ctx, ToolRunner *tool_runner, const Plan *plan, BuiltImages *built);

// ---- note.c ----
// The one note that a link gives of -O. It tells only what the user can act on: calls across files
// that other options would have inlined, and kernels that were held back. `explain` has the rest.

// Also adds the causes of such calls to the images' setbacks. The images must have their code.
void note_shortfalls(Context *ctx, const Images *images);

// ---- order.c ----

// Modules with rival definitions that may differ keep their order among themselves. An image in
// which some code shows no symbols keeps its order altogether.
void order_modules(Context *ctx, Image *image);

// ---- target.c ----

// The machine code that the plain link takes of an image's module, or NULL.
const Cubin *image_cubin(Context *ctx, const Image *image, size_t index, Arch arch);
// Whether a module with PTX has code that would differ without -dc.
bool target_may_gain(const Target *target);

Restriction restriction_on(const Target *target, const char *name);

// ---- workers.c ----

// `lasting` lives as long as the job, and `scratch` until the call returns.
typedef void Worker(void *item, Arena *lasting, Arena *scratch);

// Calls `work` on each item, side by side. False if the job was interrupted.
bool work_on_each(Context *ctx, const char *what, Worker *work, void *const *items, size_t count);

// ---- summary.c ----

// The facts about names and calls. Each variable still counts as one that may change.
ProgramSummary *summary_of_names(Arena *arena, const Target *target);

// The user's own declaration of what a reference names.
static inline ProgramSymbol *summary_named(const ProgramSummary *summary, const ProgramSymbol *user,
                                           const PtxReference *reference) {
  return summary->modules[user->module].items[reference->to->index];
}

// Whether code of this module may hold a copy of a function's body.
bool can_have_copy(const ProgramSummary *summary, size_t module, const ProgramSymbol *function);
// Whether it is an extern __shared__ array, which lies in the launch's dynamic shared memory.
bool is_dynamic_array(const ProgramSummary *summary, const ProgramSymbol *entity);
// Adds to `reached` all that its entities lead to, each definition once, but not through those in
// `ends`. `seen` holds the link names of those that were reached.
void summary_spread(Arena *arena, const ProgramSummary *summary, ProgramSymbols *reached, Map *seen,
                    const Map *ends);

// ---- bank.c ----

// Of a linked image, or of one part's machine code. Empty if that cannot be read.
ConstantBank bank_of(Context *ctx, Span cubin);
// NULL if the bank has no such variable.
const uint64_t *bank_offset(const ConstantBank *bank, const char *name);

// ---- closure.c ----

// Each entity here is the first of its kind that was met, or NULL.
typedef struct Closure {
  const ProgramSymbol *outside;   // A callee of which it cannot have a copy
  const ProgramSymbol *recursive; // A function that leads to itself
  const ProgramSymbol *indirect;  // A function that calls through a pointer
  const ProgramSymbol *addressed; // A function whose address it takes
  bool names_pointers;            // It names a variable that holds functions' addresses
  bool has_copies;                // It calls a function of the user's of which it can have a copy
  bool syncs_grid;
  uint64_t dynamic_alignment; // The largest of its extern __shared__ arrays
  // Its own module, and those whose private variables and addresses it names. To give it new code,
  // each of these must be assembled again.
  VEC(size_t) modules;
} Closure;

Closure closure_of(Arena *arena, const ProgramSummary *summary, const ProgramSymbol *root);
// Why a kernel with this closure cannot have whole-program code, as "it ...". NULL if it can.
const char *closure_obstacle(Arena *arena, const ProgramSummary *summary,
                             const ProgramSymbol *kernel, const Closure *closure);

// ---- constants.c ----

// The target's summary, with `is_constant` set.
const ProgramSummary *summary_of(Arena *arena, const Target *target);

// ---- part.c ----

// Completes a part of which the first group of fields is set.
Part *part_of_roots(Arena *arena, const ProgramSummary *summary, const ConstantBank *bank,
                    Part outline);
Part *part_of_everything(Arena *arena, const ProgramSummary *summary);
// Whether a part defines a private function by a copy of its own, so that none need export it.
bool is_always_copied(const ProgramSummary *summary, const ProgramSymbol *entity);
bool part_gains(const Part *part);
const char *part_title(Arena *arena, const Part *part); // For messages

// ---- cut.c ----

// The parts that may become faster. Adds to `remarks`, by a kernel's name, why it cannot be sure of
// whole-program code.
PartList cut_promising_parts(Arena *arena, const ProgramSummary *summary, const ConstantBank *bank,
                             Map *remarks);
// The plain parts that make up the rest, given the promising parts that have gained.
PartList cut_plain_parts(Arena *arena, const ProgramSummary *summary, const PartList *gainers);

// ---- launches.c ----

// False if `link`, of these parts, will not do. The target then has more restraints for another
// round, or else `failure` says why none would help.
bool launches_are_kept(Context *ctx, Target *target, const ProgramSummary *summary,
                       const PartList *parts, const NvlinkRun *link, const char **failure);

// ---- part_text.c ----

// What each excerpt of this module needs beside it.
const Buffer *part_common_text(const Part *part, size_t module);
// A Worker that sets a part's `result`.
void part_make_text(void *part, Arena *lasting, Arena *scratch);

// ---- rounds.c ----

// Gives the module that a part could not be read from its `problem`, and takes its listing away.
void blame_module(Context *ctx, Target *target, const PartResult *result);

// ---- seal.c ----

// Whether the kernels run no code but the unit's own and the driver's, and in a known order.
bool can_seal(const Optimized *optimized);
void seal(Ptx *ptx, const Part *part, PtxUnit *unit);

// ---- workshop.c ----

typedef struct Workshop {
  ToolRunner *tool_runner;
  // What this link has made, by its digest, so that another round repeats nothing with the cache
  // off.
  Map results, jobs;
} Workshop;

// Sets each part's `result`. False if the job was interrupted.
bool workshop_optimize(Context *ctx, Workshop *workshop, const PartList *parts);
// Gives a finished run of ptxas for each part, or NULL if one could not be run.
const ToolJob **workshop_assemble(Context *ctx, Workshop *workshop, const PartList *parts);
