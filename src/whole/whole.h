// The `whole` room does -O's work on a link: it gives each kernel the code that it would have had
// without -dc. A *target* is one architecture of one image. For each target, the room
//
// 1. runs the *plain link*, which is the link without -O;
// 2. makes one *summary* of the whole program;
// 3. cuts the program into *parts*, each some kernels and all that they call;
// 4. has the `optimize` room and ptxas work on each part, and links the parts;
// 5. checks that every launch which works after the plain link still works.
//
// Steps 3 to 5 are a *round*. A step that finds a fault adds a *restriction*, and another round
// follows. A part that needs no other code is *sealed*, so that ptxas can assemble it as a whole
// program. images.c is the place to start, rounds.c has the loop, and docs/optimize.md the design.
#pragma once
#include "device/device.h"
#include "format/format.h"
#include "optimize/optimize.h"

// ---- The way in (images.c) ----

// Returns the command's back end, which is NVIDIA's programs, with this room ahead of them under
// -O.
ToolBackend optimizing_tools_open(Context *ctx, const LinkOptions *options);

// ---- Targets (target.c, owners.c) ----

// A module as one target sees it.
typedef struct TargetModule {
  const Module *module;
  const FatbinEntry *ptx; // The PTX to optimise, or NULL if the optimiser cannot take any
  Codegen codegen;
  const char *options; // Its options for ptxas. Code is copied only between modules with the same
  const Cubin *cubin;  // The machine code that the plain link takes, or NULL if it shows no symbols
  bool is_hurt;        // It has a kernel that only whole-program code runs at its full speed

  const PtxListing *listing; // NULL if it has no PTX, or none that is understood
  const char *problem;       // Why its PTX is not understood, or cannot be assembled again
  // A round has shown that it must keep its machine code. Other modules may still copy its
  // functions.
  bool is_fixed;
} TargetModule;

// How far -O may change a kernel or a function. Each step allows less than the one before.
typedef enum AllowedChange {
  ALLOWED_CHANGE_WHOLE,       // Whole-program code
  ALLOWED_CHANGE_LINKED,      // Relocatable code, with calls inlined
  ALLOWED_CHANGE_USUAL_CALLS, // As above, but a recursion keeps the usual calling convention
  ALLOWED_CHANGE_SPARED,      // As above, but functions in and below a recursion stay as they are
  ALLOWED_CHANGE_PLAIN,       // The code that the compiler wrote
} AllowedChange;

// What earlier rounds have shown that -O must not do to one kernel or function.
typedef struct Restriction {
  AllowedChange allowed_change;
  bool is_alone;      // It must be the only root of its part
  bool is_demanded;   // It gets a part, even if the optimiser changes nothing
  bool is_held;       // All that it may call keeps its plain code too
  unsigned registers; // The most registers that it may use, or 0 for no limit
  const char *why;    // A sentence for the user, or NULL
} Restriction;

typedef struct Target {
  const Plan *plan;
  const HostReach *reach;
  Image *image; // A copy with only the modules that have code for `arch`
  Arch arch;
  VEC(TargetModule) modules; // The image's modules, in its order
  bool is_open;              // Code that this link never sees may use its public names
  bool is_cooperative;       // The host may launch any of its kernels cooperatively

  NvlinkRun plain; // The link without -O, which the result is compared with
  Map owners;      // By a public name: the module whose definition that link takes
  Map undecided;   // The weak names for which that module cannot be told

  Map restrictions;      // By a symbol's name
  Strings restricted;    // Those names, in the order in which they were first restricted
  const char *must_link; // Why no kernel can have whole-program code, or NULL

  // If this is not NULL, it is called with `vary_data` on each part's run of ptxas, and may change
  // it.
  void (*vary_job)(void *data, ToolJob *job);
  void *vary_data;
} Target;

// Makes the target for one architecture of the image `whole`.
Target target_open(Context *ctx, const Plan *plan, const HostReach *reach, const Image *whole,
                   Arch arch);
// Assembles the PTX of the modules that have no machine code, and then runs each target's plain
// link.
bool targets_link_plainly(Context *ctx, ToolRunner *tool_runner, Target *const *targets,
                          size_t count);
// Sets `listing` or `problem` for each module that has PTX. Returns false if the job was
// interrupted.
bool target_list_modules(Context *ctx, Target *target);

// Finds which module's definition of each public name the plain link takes, and so sets `owners`
// and `undecided`. The plain link must have been run.
void target_find_owners(Context *ctx, Target *target);

// Returns a function's name for a message: as in the source, but without a long list of parameters.
const char *brief_title(Arena *arena, const char *name);

// Returns the restriction on a kernel or function, for the caller to change. It is made on first
// use.
Restriction *target_restriction(Arena *arena, Target *target, const char *name);

// ---- The summary of a program (summary.c) ----

typedef struct ProgramSymbol ProgramSymbol;
typedef VEC(ProgramSymbol *) ProgramSymbols;

// One module's declaration or definition of a name.
struct ProgramSymbol {
  const PtxListed *listed;
  size_t module;                // The index of its module in the target
  const DeviceSymbol *in_cubin; // The same symbol in the module's machine code, or NULL
  const char *link_name; // Its name, with a tag for its module if it is private and may clash
  // The definition that the link uses: this symbol, another module's, or NULL if none is listed.
  ProgramSymbol *definition;

  // The remaining fields are set only for a definition that the link uses.
  size_t bulk; // Its statements, and those of a copy of the callee for each call
  bool is_used, address_taken;
  bool is_named_outside; // Device code that is not listed, or not known at all, may name it
  bool is_wanted;        // Code that cannot have a copy of it may name it
  bool stays_weak;       // nvlink may yet take another definition in its place
  bool is_live;          // A kernel, a variable or other code leads to it
  bool is_constant;      // It is a variable that keeps its initial value: see constants.c
};

typedef struct ProgramSummary {
  const Target *target;
  ProgramSymbols *modules; // For each module of the target, its symbols in the order of its listing
  Map definitions;         // By link name
  // By module: the number of statements in its functions that are called through pointers, or by
  // such functions.
  size_t *virtual_weights;
} ProgramSummary;

// ---- Parts (part.c) ----
// A part is one run of the optimiser and one of ptxas: some of a module's kernels and functions,
// which are its *roots*, with all that they need from any module. Its symbols carry each fact that
// it takes from the summary. Its result depends on nothing else, so it is cached by them.

// Where each __constant__ variable lies in a cubin's bank of constant memory.
typedef struct ConstantBank {
  Map offsets; // By name: a pointer to the offset, or NULL if several variables have that name
} ConstantBank;

typedef enum PartKind {
  PART_WHOLE,  // Kernels with a copy of every function that they run
  PART_LINKED, // Code that may call other parts' functions
  PART_PLAIN,  // Like PART_LINKED, but it stays as the compiler wrote it
  PART_OPEN,   // Every module's code, as PTX for others to link with
} PartKind;

// A function or variable as one part holds it.
typedef struct PartSymbol {
  const ProgramSymbol *original;
  PtxLinkage linkage; // PTX_EXTERN for a bare declaration
  const char *name;
  bool is_borrowed;   // Its definition is there only to be inlined or folded
  bool is_mentioned;  // Code outside the part may name it
  bool is_constant;   // It is a variable that keeps its initial value
  unsigned registers; // The most registers that a kernel may use, or 0 for no limit
  uint64_t offset;    // A __constant__ variable's offset in the bank, if the part may be sealed
} PartSymbol;

// What the optimiser did to a part. Optimized describes the first five counts.
typedef struct PassCounts {
  uint64_t inlined, promoted, unrolled, folded, narrowed;
  uint64_t recursions; // 1 if the part has a recursion, whose threads now rejoin, or else 0
} PassCounts;

typedef struct PartResult {
  Span text; // The PTX for ptxas
  PassCounts gains;
  bool is_whole;       // The text is sealed, and becomes whole-program code: see seal.c
  Strings needs;       // The names that it leaves to other parts and modules
  Strings left_alone;  // The functions that were not understood or not inlined, each with the cause
  const char *problem; // Why there is no text, or NULL
  size_t culprit;      // The module whose PTX has the problem, or SIZE_MAX
} PartResult;

typedef struct Part {
  PartKind kind;
  bool may_be_whole;  // It is sealed if the optimiser's result allows that
  bool sees_pointers; // It borrows tables of functions, which may show an indirect call's target
  bool keeps_convention, spares_recursion; // As in Surroundings
  size_t module;        // The module whose options it has, and whose place in the link it takes
  ProgramSymbols roots; // The symbols that it defines

  const Target *target;
  VEC(PartSymbol) symbols; // In the order of the modules and their listings
  PartResult result;
} Part;

typedef VEC(Part *) PartList;

// ---- Building in rounds (rounds.c) ----

// The work on one target, as of its latest round.
typedef struct TargetBuild {
  Target *target;
  const ProgramSummary *summary;
  ConstantBank bank;   // The layout that sealed parts expect
  unsigned bank_moves; // How often a link has turned out to have another layout
  Map remarks;         // By a kernel's name: what may keep whole-program code from it, or NULL
  PartList parts;      // Empty if nothing has gained
  Strings left_alone;  // What the optimiser has said of functions that it did not inline
  NvlinkRun link;      // The link of the parts with the machine code of the other modules
  bool needs_round;    // A step of this round has found a fault
  const char *failure; // Why no further round would help, or NULL
} TargetBuild;

typedef VEC(TargetBuild *) TargetBuilds;

// Builds the targets, in parallel. Each `target` must be set, with its plain link run and its
// modules listed. Returns false if a tool could not be run or the job was interrupted.
bool build_in_rounds(Context *ctx, ToolRunner *tool_runner, const TargetBuilds *builds);

// ---- Registers (launches.c) ----

// Returns the most registers with which a kernel allows each launch that works with its code from
// the plain link.
unsigned register_limit(const Kernel *plain, Arch arch, bool is_cooperative);

// ---- Whether a stack still fits (stack.c) ----
// Where the depth of a kernel's calls is not known, the driver cannot size its stack, and the
// kernel has only what the program asked for. Any depth that fits without -O must then fit with it.

// The cycles of a call tree.
typedef struct CallCycles {
  const CallTree *tree;
  size_t *group;      // By node: its group. Nodes that lead to each other share one
  bool *is_recursive; // By node
  CallNodes order;    // The nodes of each group stand together, after all that they call
} CallCycles;

CallCycles cycles_of(Arena *arena, const CallTree *tree);
// Returns true if each depth of calls that fits the default stack after the plain link still fits.
// `kernel` and `new_kernel` are one kernel's nodes in the plain link's tree and in the result's.
bool stack_still_fits(Arena *arena, const CallCycles *plain, size_t kernel,
                      const CallCycles *result, size_t new_kernel);
