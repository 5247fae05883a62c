// What the files of the `whole` room share. whole.h defines the room's terms.
#pragma once
#include "whole/whole.h"

// ---- Merged PTX, LTO, order and the note: the work around the rounds ----

// If a kernel would need more under LTO than under the plain link, gives the image a register limit
// or the plain strategy, and adds a setback that says so (lto_check.c). Returns false if nvlink
// could not be run.
bool restrict_lto(Context *ctx, ToolRunner *tool_runner, const Plan *plan, Image *image);

// Builds the output of `cuweld dlink -ptx` (merged_ptx.c). The plan must have one image, whose
// `code` becomes the PTX for its newest architecture.
bool build_merged_ptx(Context *ctx, ToolRunner *tool_runner, const Plan *plan, BuiltImages *built);

// Reports the one note that a link gives about -O (note.c), and adds to the images' setbacks each
// cause that left calls across files. The images must have their code.
void note_shortfalls(Context *ctx, const Images *images);

// Puts an image's modules in an order that does not depend on the command line (order.c). Modules
// whose weak definitions of one name may differ keep their order among themselves. An image in
// which some code shows no symbols keeps its order altogether.
void order_modules(Context *ctx, Image *image);

// ---- Targets (target.c) ----

// Returns the machine code that the plain link takes from module number `index` of an image, or
// NULL.
const Cubin *image_cubin(Context *ctx, const Image *image, size_t index, Arch arch);
// Returns true if some module with PTX has code that would be different without -dc.
bool target_may_gain(const Target *target);

// Returns the restriction on a kernel or function, which is all zero if it has none.
Restriction restriction_on(const Target *target, const char *name);

// ---- Work on several threads (workers.c) ----

// Does the work on one item. What it allocates from `lasting` lives as long as the job, and what it
// allocates from `scratch` only until it returns.
typedef void Worker(void *item, Arena *lasting, Arena *scratch);

// Calls `work` on each item, in parallel. Returns false if the job was interrupted.
bool work_on_each(Context *ctx, const char *what, Worker *work, void *const *items, size_t count);

// ---- The summary (summary.c, constants.c) ----

// Makes a summary with the facts about names and calls, but with no variable marked as constant.
ProgramSummary *summary_of_names(Arena *arena, const Target *target);

// Makes the target's whole summary, with `is_constant` set.
const ProgramSummary *summary_of(Arena *arena, const Target *target);

// Returns the symbol that one of a user's references names, as the user's own module declares it.
static inline ProgramSymbol *summary_named(const ProgramSummary *summary, const ProgramSymbol *user,
                                           const PtxReference *reference) {
  return summary->modules[user->module].items[reference->to->index];
}

// Returns true if code of this module may hold a copy of a function's body.
bool can_have_copy(const ProgramSummary *summary, size_t module, const ProgramSymbol *function);
// Returns true for an extern __shared__ array, which lies in the launch's dynamic shared memory.
bool is_dynamic_array(const ProgramSummary *summary, const ProgramSymbol *symbol);
// Adds to `reached` each definition that its symbols lead to, once. It does not follow the
// references of those whose link names are in `ends`. `seen` holds the link names of those already
// reached.
void summary_spread(Arena *arena, const ProgramSummary *summary, ProgramSymbols *reached, Map *seen,
                    const Map *ends);

// ---- What a kernel leads to (closure.c) ----

// What is known of a *root*, a kernel or function, together with all that it calls directly or
// through others. Each symbol here is the first of its kind that was met, or NULL.
typedef struct CallClosure {
  const ProgramSymbol *outside;   // A callee that the root's module cannot have a copy of
  const ProgramSymbol *recursive; // A function that leads to itself
  const ProgramSymbol *indirect;  // A function that calls through a pointer
  const ProgramSymbol *addressed; // A function whose address is taken
  bool names_pointers;            // A variable that holds functions' addresses is named
  bool has_copies;                // A function of the user's is called, and can be copied
  bool syncs_grid;
  uint64_t dynamic_alignment; // The largest alignment of the extern __shared__ arrays
  // The root's own module, and those whose private variables or functions' addresses are named. To
  // give the root new code, each of these must be assembled again.
  VEC(size_t) modules;
} CallClosure;

CallClosure closure_of(Arena *arena, const ProgramSummary *summary, const ProgramSymbol *root);
// Returns why a kernel with this closure cannot have whole-program code, in the form "it ...".
// Returns NULL if it can.
const char *closure_obstacle(Arena *arena, const ProgramSummary *summary,
                             const ProgramSymbol *kernel, const CallClosure *closure);

// ---- What a part holds (part.c) ----

// Makes a part from a draft, of which the fields up to `roots` are set. It gathers all that the
// roots need.
Part *part_of_roots(Arena *arena, const ProgramSummary *summary, const ConstantBank *bank,
                    Part draft);
// Makes the one PART_OPEN that holds all the modules.
Part *part_of_everything(Arena *arena, const ProgramSummary *summary);
// Returns true for a private function of which every part that calls it has its own copy, so that
// no part needs to export it.
bool is_always_copied(const ProgramSummary *summary, const ProgramSymbol *symbol);
// Returns true if an optimised part is worth using in place of the plain link's code.
bool part_gains(const Part *part);
// Returns the part's name for messages.
const char *part_title(Arena *arena, const Part *part);

// ---- Cutting a target into parts (cut.c) ----

// Returns the parts that may become faster. Adds to `remarks`, by each kernel's name, what may keep
// whole-program code from it, or NULL.
PartList cut_promising_parts(Arena *arena, const ProgramSummary *summary, const ConstantBank *bank,
                             Map *remarks);
// Returns the plain parts that define the rest of the modules, given the promising parts that did
// gain.
PartList cut_plain_parts(Arena *arena, const ProgramSummary *summary, const PartList *gainers);

// ---- Checking the result against the plain link (launches.c) ----

// Returns true if every launch that works after the plain link also works after `link`, which is
// the link of these parts. If not, either the target has gained restrictions for another round, or
// `failure` says why no round would help.
bool launches_are_kept(Context *ctx, Target *target, const ProgramSummary *summary,
                       const PartList *parts, const NvlinkRun *link, const char **failure);

// ---- A part's PTX (part_text.c, rounds.c) ----

// Returns the header, files and debug sections that an excerpt from this module needs.
const Buffer *part_common_text(const Part *part, size_t module);
// A Worker that makes a part's PTX, and sets its `result`.
void part_make_text(void *part, Arena *lasting, Arena *scratch);

// Records that the PTX of the module `result->culprit` is not understood. That module gets a
// `problem`, and loses its listing.
void blame_module(Context *ctx, Target *target, const PartResult *result);

// ---- Names of inlined functions, under -lineinfo (line_names.c) ----

// Returns true if the PTX has a source line of inlined code, which names its function.
bool has_line_names(Span text);
// Returns a part's PTX, changed so that ptxas leaves room for any offset of a name. The cubin that
// is made from this text must go through line_names_place.
Span line_names_reserve(Arena *arena, Span text);
// Gives those offsets their final values. It changes copies of the run's cubins, and not the
// originals.
bool line_names_place(Context *ctx, NvlinkRun *run);

// ---- Sealed parts and the constant bank (seal.c) ----

// Reads the constant bank of a linked image, or of one part's machine code. The bank is empty if
// that cannot be read.
ConstantBank bank_of(Context *ctx, Span cubin);
// Returns a variable's offset, or NULL unless the bank has exactly one variable of that name.
const uint64_t *bank_offset(const ConstantBank *bank, const char *name);

// Returns true if an optimised unit can be sealed. Its kernels must run no code but the unit's own
// and the driver's, with no recursion and no call through a pointer.
bool can_seal(const Optimized *optimized);
void seal(Ptx *ptx, const Part *part, PtxUnit *unit);

// ---- Optimising and assembling parts (part_compiler.c) ----

typedef struct PartCompiler {
  ToolRunner *tool_runner;
  // The optimised PTX and the runs of ptxas that this link has made, by their digests. With these a
  // further round repeats nothing, even if the cache is off.
  Map results, jobs;
} PartCompiler;

// Sets each part's `result`. Returns false if the job was interrupted.
bool parts_optimize(Context *ctx, PartCompiler *compiler, const PartList *parts);
// Returns a finished run of ptxas for each part, or NULL if one could not be run.
const ToolJob **parts_assemble(Context *ctx, PartCompiler *compiler, const PartList *parts);
