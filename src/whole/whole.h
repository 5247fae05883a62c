// What other rooms may call of the `whole` room.
#pragma once
#include "device/device.h"
#include "format/format.h"
#include "optimize/optimize.h"

// ---- stack.c ----
// Where the depth of a kernel's calls is not known, the driver cannot size its stack, and the
// kernel has only what the program asked for. Any depth that fits without -O must then fit with it.

// The cycles of a call tree.
typedef struct CallCycles {
  const CallTree *tree;
  size_t *group;      // By node. Nodes that lead to each other share one
  bool *is_recursive; // By node
  CallNodes order;    // A group's nodes stand together, and after all that they call
} CallCycles;

CallCycles cycles_of(Arena *arena, const CallTree *tree);
// `kernel` and `new_kernel` are one kernel's nodes in the plain link's tree and in the result's.
bool stack_still_fits(Arena *arena, const CallCycles *plain, size_t kernel,
                      const CallCycles *result, size_t new_kernel);

// ---- target.c ----

// A module as one target sees it.
typedef struct TargetModule {
  const Module *module;
  const FatbinEntry *ptx; // NULL if the optimiser cannot take it
  Codegen codegen;
  const char *options; // ptxas's. Code is copied only between modules that have the same
  const Cubin *cubin;  // What the plain link takes of it, or NULL if that shows no symbols
  bool is_hurt;        // It has a kernel that only whole-program code runs at its full speed

  const PtxListing *listing; // NULL if it has no PTX, or none that is understood
  const char *problem;       // Why its PTX is not understood, or cannot be assembled again
  bool is_fixed; // A round has shown that it must keep its machine code. Others may still copy it
} TargetModule;

// How far -O may change a kernel or a function. Each step allows less than the one before.
typedef enum AllowedChange {
  ALLOWED_CHANGE_WHOLE,       // Whole-program code
  ALLOWED_CHANGE_LINKED,      // Relocatable code, with calls inlined
  ALLOWED_CHANGE_USUAL_CALLS, // The same, but a recursion keeps the usual calling convention
  ALLOWED_CHANGE_SPARED, // The same, but the functions in and below a recursion stay as they are
  ALLOWED_CHANGE_PLAIN,  // The code that the compiler wrote
} AllowedChange;

// What earlier rounds have shown that -O must not do to one kernel or function.
typedef struct Restriction {
  AllowedChange allowed_change;
  bool is_alone;      // It shares its part with no other
  bool is_demanded;   // It gets a part of its own, even if the optimiser changes nothing
  bool is_held;       // All that it may call keeps its plain code too
  unsigned registers; // The most that it may use, or 0
  const char *why;    // A sentence for the user, or NULL
} Restriction;

typedef struct Target {
  const Plan *plan;
  const HostReach *reach;
  Image *image; // With only the modules that have code for `arch`
  Arch arch;
  VEC(TargetModule) modules; // The image's, in its order
  bool is_open;              // Code that this link never sees may use its public names
  bool is_cooperative;       // Any of its kernels may be launched so

  NvlinkRun plain; // The link without -O, which the result is held to
  Map owners;      // By a public name: the module whose definition that link takes
  Map undecided;   // The weak names for which that cannot be told

  Map restrictions;      // By a symbol's name
  Strings restrained;    // Those names, in the order of their first restraints
  const char *must_link; // Why no kernel can have whole-program code, or NULL

  // May change the run of ptxas on each part. It may be NULL.
  void (*vary_job)(void *data, ToolJob *job);
  void *vary_data;
} Target;

Target target_open(Context *ctx, const Plan *plan, const HostReach *reach, const Image *whole,
                   Arch arch);
// Assembles the PTX of the modules that have no machine code, and then runs each plain link.
bool targets_link_plainly(Context *ctx, ToolRunner *tool_runner, Target *const *targets,
                          size_t count);
// Sets `listing` or `problem` for each module that has PTX. False if the job was interrupted.
bool target_list_modules(Context *ctx, Target *target);

// A function's name for a sentence: in source terms, without a long list of parameters.
const char *brief_title(Arena *arena, const char *name);

// The same, to be changed.
Restriction *target_restriction(Arena *arena, Target *target, const char *name);

// ---- tools.c ----

// The back end of the command: NVIDIA's programs, with this room ahead of them under -O.
ToolBackend optimizing_tools_open(Context *ctx, const LinkOptions *options);

// ---- owners.c ----
// Which module's definition of each public name the plain link takes.

// Sets `owners` and `undecided`. The plain link must have been run.
void target_find_owners(Context *ctx, Target *target);

// ---- summary.c ----

typedef struct ProgramSymbol ProgramSymbol;
typedef VEC(ProgramSymbol *) ProgramSymbols;

// One module's declaration or definition of a name.
struct ProgramSymbol {
  const PtxListed *listed;
  size_t module;              // Its index in the target
  const DeviceSymbol *symbol; // In the module's machine code, or NULL
  const char *link_name;      // Its own name, with a tag for its module if it is private
  ProgramSymbol
      *definition; // The one that counts: itself, another module's, or NULL if none is listed

  // The rest is set for a definition that counts.
  size_t bulk; // Its statements, with those of a copy of the callee for each call
  bool is_used, address_taken;
  bool is_named_outside; // By device code that is not listed, or not known at all
  bool is_wanted;        // By code that cannot have a copy of it
  bool stays_weak;       // nvlink may yet take another definition
  bool is_live;          // A kernel, a variable or other code leads to it
  bool is_constant;      // A variable that keeps its initial value: see constants.h
};

typedef struct ProgramSummary {
  const Target *target;
  ProgramSymbols *modules; // For each of the target's, in the order of its listing
  Map definitions;         // By link name
  // By module: the statements of its functions that run through pointers, or below such a one.
  size_t *virtual_weights;
} ProgramSummary;

// ---- bank.c ----

typedef struct ConstantBank {
  Map offsets; // By name: a pointer to the offset, or NULL if several variables have that name
} ConstantBank;

// ---- part.c ----
// A part is one run of the optimiser and one of ptxas: some of a module's kernels and functions,
// with all that they need from any module. Its excerpts carry each fact that it takes from the
// summary. Its result depends on nothing else, so it is cached by them.

typedef enum PartKind {
  PART_WHOLE,  // Kernels with a copy of every function that they run
  PART_LINKED, // Code that may call other parts' functions
  PART_PLAIN,  // The same, but it stays as the compiler wrote it
  PART_OPEN,   // Every module's code, as PTX for others to link with
} PartKind;

// A function or variable as a part has it.
typedef struct PartSymbol {
  const ProgramSymbol *entity;
  PtxLinkage linkage; // PTX_EXTERN for a bare declaration
  const char *name;
  bool is_borrowed;   // Its definition is there only to be inlined or folded
  bool is_mentioned;  // Code outside the part names it
  bool is_constant;   // A variable that keeps its initial value
  unsigned registers; // The most that a kernel may use, or 0
  uint64_t offset;    // Of a __constant__ variable in its bank, if the part may be sealed
} PartSymbol;

typedef struct PassCounts {
  uint64_t inlined, promoted, unrolled, folded, narrowed;
  uint64_t recursions; // 1 if it has one. The optimiser has then let its threads rejoin
} PassCounts;

typedef struct PartResult {
  Span text;
  PassCounts gains;
  bool is_whole; // The text is sealed, and becomes whole-program code: see seal.h
  Strings needs; // The names that it leaves to other parts and modules
  Strings left_alone;
  const char *problem; // If there is no text
  size_t culprit;      // The module whose PTX has the problem, or SIZE_MAX
} PartResult;

typedef struct Part {
  PartKind kind;
  bool may_be_whole;  // It is sealed if the optimiser's result allows that
  bool sees_pointers; // It borrows tables of functions, which may show an indirect call's target
  bool keeps_convention, spares_recursion; // See Surroundings
  size_t module;        // Whose options it has, and whose place in the link it takes
  ProgramSymbols roots; // What it defines

  const Target *target;
  VEC(PartSymbol) excerpts; // In the order of the modules and their listings
  PartResult result;
} Part;

typedef VEC(Part *) PartList;

// ---- launches.c ----

// The most registers that allow each launch which works with the plain link's kernel.
unsigned register_limit(const Kernel *plain, Arch arch, bool is_cooperative);

// ---- rounds.c ----

// The work on one target, as of its latest round.
typedef struct TargetBuild {
  Target *target;
  const ProgramSummary *summary;
  ConstantBank bank;   // The layout that sealed parts expect
  unsigned bank_moves; // How often a link has had another
  Map remarks;         // By a kernel's name: what may keep whole-program code from it, or NULL
  PartList parts;      // None if nothing has gained
  Strings left_alone;  // What the optimiser has said of functions that it did not inline
  NvlinkRun link;      // Of the parts, with the machine code of the other modules
  bool needs_round;    // A step of this round has found a fault
  const char *failure; // Why no round would help
} TargetBuild;

typedef VEC(TargetBuild *) TargetBuilds;

// Side by side. Each `target` must be set, with its plain link run and its modules listed. False if
// a tool could not be run or the job was interrupted.
bool build_in_rounds(Context *ctx, ToolRunner *tool_runner, const TargetBuilds *builds);
