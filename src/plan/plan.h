// The `plan` room decides what a device link will do, and reads and writes no file. A device call
// works only inside one *image*, which is one linked program for the GPU. So the planner must say
// which modules go into which image, for which architectures, and by which strategy. It takes a
// PlanRequest and returns a Plan: the `device` room carries that out, and `explain` prints it.
// Start with plan_make in planner.c.
//
// The room's terms:
// - The *output* is the program or shared library that is being linked. Its *own* modules are those
//   of its objects and archives, and not those of the shared libraries that it uses.
// - An *old link* is a device link that the build made itself, and that is already on the line.
// - *State* is a device variable that the program may change. It must exist once in a process.
// - A library's module is *copied* if it is linked into the output's image and also goes on
//   registering with its library. It is *claimed* if it registers with the output's image instead.
// - A *join group* is a set of device links that may share function addresses and weak variables.
//   Each module carries the number of its join group.
// - *Loose device code* is a fatbin or LTO-IR that is on the line with no host object around it.
// - The *device runtime* is the module of libcudadevrt.a, by which device code launches kernels.
#pragma once
#include "elf/elf.h"
#include "format/format.h"
#include "options/options.h"

// ---- Requests and plans (plan.c) ----

#define SUPPRESS_STACK_WARNING "-suppress-stack-size-warning"

// The device code of a shared library that the output will load. A *foreign* library is one that
// cuweld did not link. It has no modules here until a link needs them, and then gets a made-up
// record.
typedef struct Library {
  const char *name, *path;
  Record record;
  Modules modules;     // In the order of the record
  bool static_runtime; // It holds a copy of the CUDA runtime
  bool is_foreign;
  // Whether the library's link was told not to warn of unknown stack sizes. That is read from its
  // image only when a link needs to know.
  enum { STACKS_UNASKED, STACKS_WARNED_OF, STACKS_SUPPRESSED } stacks;
  // The library's join group. A module of it that another file has claimed is in that file's group
  // instead.
  size_t join_group;
  // The output has to claim the library's modules. They would otherwise register with no image, or
  // with one that the library's users cannot share.
  bool must_be_claimed;
  // The *outer link*: another file whose device link takes this library's modules, as Celeritas's
  // "final" libraries do. NULL if there is none.
  const void *outer_link;
  // For a foreign library, why its modules cannot be claimed and what would help. Both may be NULL.
  const char *obstacle, *fix;
  bool is_hidden; // It hides its modules' wrappers, so they cannot even be copied
} Library;

typedef VEC(const Library *) Libraries;

// The modules and options of an old link, which the image that replaces it inherits.
typedef struct InheritedSettings {
  Map ids; // The ids of its modules. Loose device code has no id, and is listed by its name
  LinkOptions options;
  // The link was only asked for and never made, as with a placeholder. So its architectures cannot
  // be out of date.
  bool is_pending;
} InheritedSettings;

typedef VEC(InheritedSettings) InheritedSettingsList;

// Tells which kernels and variables the host code refers to, apart from those that a module's own
// host code names.
typedef struct HostReach {
  // Returns whether host code names the symbol. If this is NULL, host code may name any symbol.
  bool (*names)(const void *data, const char *symbol);
  const void *data;
  // `names` knows all the host code of the output. That is not so in a device-link step.
  bool is_whole;
} HostReach;

typedef struct PlanRequest {
  const LinkOptions *options;
  const char *output; // For messages
  bool shared_output;
  // The link is made at run time, for one GPU. Its architecture gets a suffix, as in sm_90a, only
  // if the code needs one.
  bool for_one_gpu;
  Modules modules; // The output's own modules
  Libraries libraries;
  InheritedSettingsList inherited_list; // One for each old link that is being replaced
  Strings host_undefined;               // Host symbols that nothing defines
  unsigned oldest_arch;                 // The oldest that the toolkit can link for
  HostReach reach;

  // The fields below hold what earlier tries of this link have shown.

  // Device symbols that the link needs, though no module's symbols say so.
  Strings wanted;
  // Kernels and variables to leave out, since nothing refers to them and the link fails with them.
  Strings dropped;
  // Architectures that lack an instruction which the code uses. The planner takes a more specific
  // one for the same chip, such as sm_90a for sm_90.
  Arches lacking_targets;
  // The symbols of the fatbin entries that have been read or compiled: see known_symbols.c. It may
  // be NULL.
  Map *symbols;
} PlanRequest;

typedef enum Strategy {
  STRATEGY_PLAIN, // Link the machine code
  STRATEGY_LTO,   // NVIDIA's link-time optimisation, for each module that has LTO-IR
  STRATEGY_PTX,   // cuweld's optimiser, for each module that has PTX
} Strategy;

// Why an image has its strategy. Two images with the same cause can be merged, unless it is
// STRATEGY_CAUSE_ITS_OWN.
typedef enum StrategyCause {
  STRATEGY_CAUSE_ITS_OWN, // The reason is particular to this image or to one of its modules
  STRATEGY_CAUSE_ASKED,
  STRATEGY_CAUSE_NO_CALLS,
  STRATEGY_CAUSE_ONLY_MATHS,
  STRATEGY_CAUSE_NO_LTO_IR,
  STRATEGY_CAUSE_INDIRECT_CALLS,
  STRATEGY_CAUSE_CUB,
} StrategyCause;

// A definition that nvlink demands, though only kernels that it drops would use it. cuweld supplies
// an empty one.
typedef struct EmptyDefinition {
  DeviceSymbol symbol;
  Prototype prototype; // For a function, its parameters and result
} EmptyDefinition;

typedef VEC(EmptyDefinition) EmptyDefinitions;

// What an image lacks for one architecture because some of its modules have no code for it.
typedef struct ArchGap {
  Arch arch;
  Strings lost; // The kernels that need one of those modules, and so are left out
  Strings kept; // All other kernels and variables
  EmptyDefinitions blanks;
  // Modules that do have code for the architecture, but are left out too, since host code could
  // reach an empty definition through them.
  Modules barred;
} ArchGap;

typedef VEC(ArchGap) ArchGaps;

// One linked program for the GPU, in a version for each of its architectures.
typedef struct Image {
  Modules modules;
  Arches arches; // A module need not have code for all of them
  ArchGaps gaps;
  const LinkOptions *options; // The request's options, with those inherited from old links
  Strategy strategy;
  const char *reason; // Why it has that strategy, in words
  StrategyCause strategy_cause;
  Strings setbacks;  // The reasons that -O left code as it was, for the link's note
  Codegen lto;       // The options of its one run of LTO
  const bool *apart; // For each module, whether its options keep it out of that run

  // The fields below are set only in the copy that a back end returns.
  const Span *code; // For each architecture: a cubin, or the PTX that was asked for
  Span fatbin;      // All of `code` in one container
  Strings remarks;  // Further facts about -O's work, which only `explain` prints
} Image;

typedef VEC(Image) Images;

// A shared library whose modules the images hold.
typedef struct LibraryUse {
  const Library *library;
  // The output claims modules that the library holds or has claimed, so the two must call the same
  // CUDA runtime.
  bool shares_state;
} LibraryUse;

// A library's module that will register with one of the output's images, so that its variables
// exist once.
typedef struct ClaimedModule {
  const Library *library;
  uint32_t index; // Its position among the library's modules
  Module *linked; // The module in the image: this one, or an identical copy from another file
} ClaimedModule;

// A library's device variable that the output's host code names, though the library hides its host
// symbol. The output defines a host symbol of its own for it.
typedef struct ShadowSymbol {
  const DeviceSymbol *variable;
  const Module *module;
} ShadowSymbol;

// How the output shares device code with libraries.
typedef struct Sharing {
  VEC(LibraryUse) uses;
  VEC(ClaimedModule) claims;
  VEC(ShadowSymbol) shadows;
  // The plan without the joins for indirect calls and for variables that may be read-only, or NULL
  // if no such joins were tried. The claims that this *firm* plan lacks are *loose*: the output
  // still works if it has to give them up at load.
  const struct Plan *firm;
  // The loose claims serve a call with no other target, or a variable that may be writable.
  bool loose_claims_matter;
  bool variables_apart; // A weak variable has two copies, since its join was refused
} Sharing;

// An entry of PTX or LTO-IR, which shows its symbols only once it is compiled, and an architecture
// to compile it for.
typedef struct UnreadCode {
  const Module *module;
  const FatbinEntry *entry;
  Arch arch;
} UnreadCode;

typedef VEC(UnreadCode) UnreadCodeList;

typedef struct Plan {
  Modules modules; // The output's own modules
  Images images;
  Sharing sharing;
  Strings dropped; // The kernels and variables that are left out, as in the request
  // Device symbols that are left to a later link. If there are any, there is no image.
  Strings missing;
  // If the link fails on undefined symbols, compiling this code to learn its symbols may give a
  // better plan.
  UnreadCodeList unread;
  bool is_possible;     // If this is false, `messages` holds an error
  Diagnostics messages; // To be reported if this is the plan that is carried out
} Plan;

bool modules_hold(const Modules *modules, const Module *module);
// Whether the module has code of any kind that can be linked for `arch`.
bool module_serves(const Module *module, Arch arch);
bool module_serves_any(const Module *module, const Arches *arches);
// Whether the image's module at `index` goes into its run of LTO for `arch`.
bool image_uses_lto(const Image *image, size_t index, Arch arch);
// Returns the fatbin entry that the image links for its module at `index`, or NULL if it leaves
// that module out for `arch`.
const FatbinEntry *image_entry(const Image *image, size_t index, Arch arch);
// Returns a copy of the image with that architecture alone, and with only the modules that are
// linked for it.
Image image_for_arch(Arena *arena, const Image *image, Arch arch);
// Returns what the image lacks for `arch`, or NULL if it lacks nothing.
const ArchGap *image_gap(const Image *image, Arch arch);
// Whether the module is a library's that is only copied, and not claimed. `sharing` may be NULL.
bool sharing_copies(const Sharing *sharing, const Module *module);
// Returns the index of the image that holds `module`, which one of them must. Several images may
// hold the device runtime, and the result is then the one whose linked code contains it.
size_t plan_image_of(const Plan *plan, const Module *module);
// Returns the modules of all the images, each once.
Modules plan_linked_modules(Arena *arena, const Plan *plan);
// Returns the plan without its loose claims (see Sharing), which may be the plan itself.
const Plan *firm_plan(const Plan *plan);
bool plan_uses(const Plan *plan, const Library *library);
// Whether the output needs a registration object: it has an image, or it leaves its modules to a
// later link.
bool plan_needs_registration(const Plan *plan);
const char *strategy_name(Strategy strategy);

// ---- Making a plan (planner.c) ----

// Makes the plan for a request. It reports nothing: its errors and notes are in the plan's
// `messages`.
Plan plan_make(Context *ctx, const PlanRequest *request);
// Returns the plan for an output that has no image, since it leaves the device symbols `missing` to
// a later link.
Plan plan_leave_incomplete(Context *ctx, const Plan *plan, const Strings *missing);

// ---- What `explain` is told of a link ----
// The `link` room fills this in, and the `explain` room prints it.

// An archive member that the host linker takes, and why.
typedef struct PulledMember {
  // The member's name, the symbol that it is taken for, and the object that needs that symbol. The
  // last two may be NULL.
  const char *name, *symbol, *user;
} PulledMember;

typedef struct LinkAccount {
  const char *output;
  Plan plan;
  const Plan *optimized;   // The plan that -O would start from, or NULL
  Modules passed;          // The modules that an old link on the line goes on covering
  Strings changes;         // What is added to, replaced on or taken off the line
  VEC(PulledMember) pulls; // The archive members that the host linker takes
  Modules whole;           // For each object built without -dc, one module with all its entries
  Strings files;           // The paths of the link's inputs
} LinkAccount;

// ---- The graph of device symbols (graph.c) ----

typedef struct SymbolNode SymbolNode;
typedef VEC(SymbolNode *) SymbolNodes;

// One definition of a device symbol, or a name that is used and that no module defines.
struct SymbolNode {
  const char *name;
  Module *module;             // The module that defines it, or NULL
  size_t module_index, index; // Its module's position in the graph, and its own
  const DeviceSymbol *symbol;
  // Set only on the first definition of a name: some definition of that name is strong, or is used.
  bool is_read;
  SymbolNode *next_definition; // Another module's definition of the same name, or NULL
  SymbolNodes uses, users;
  // Set by graph_spread: the neighbour from which this node was reached. It is the node itself for
  // a start, and NULL for a node that was not reached.
  SymbolNode *via;
};

typedef struct SymbolGraph {
  Arena *arena;
  Modules modules;
  const Cubin *const *symbols; // Each module's symbols, or NULL where they are unknown
  SymbolNodes nodes;
  Map definitions; // For each name that is not file-local, the node of its first definition
  Map undefined;   // For each name that no module defines, its node
  // The modules are known to be linked together, so their join groups are to be ignored.
  bool is_one_image;
} SymbolGraph;

// Builds the graph of which symbol uses which. A module whose symbols are unknown has no nodes.
SymbolGraph graph_build(Arena *arena, const Modules *modules);
// Builds the graph from `symbols`, which has one entry for each module, in place of the modules'
// own symbols.
SymbolGraph graph_of_symbols(Arena *arena, const Modules *modules, const Cubin *const *symbols);
// Returns the definition that a reference to `name` would get, or NULL. The reference comes from
// the shared library `file`, or from the output if `file` is NULL.
SymbolNode *graph_resolve(const SymbolGraph *graph, const void *file, const char *name);

typedef enum Direction { TO_USERS, TO_USES } Direction;
// Returns all the nodes that can be reached from `starts`, nearest first. It sets `via` on those,
// and clears it on all others.
SymbolNodes graph_spread(const SymbolGraph *graph, const SymbolNodes *starts, Direction direction);
// Describes the path along `via` between `node` and the start of the last graph_spread. The text
// goes from user to used, as in "`a` -> `b` -> `c`".
const char *graph_chain_text(Arena *arena, const SymbolNode *node, Direction direction);

// Whether the symbol is a variable that the program may change. Shared memory and the compiler's
// own constants are not.
bool symbol_is_state(const DeviceSymbol *symbol);
// Whether the symbol is a function whose address is taken, or calls through a pointer.
bool symbol_uses_addresses(const DeviceSymbol *symbol);
// Whether the symbol is state or uses function addresses. Such code cannot simply be copied into
// another image.
bool symbol_touches_state(const DeviceSymbol *symbol);

// A partition of the numbers from 0 to `count - 1` (a union-find). The numbers are usually the
// positions of a graph's modules.
typedef struct ModuleGroups {
  size_t *parents;
} ModuleGroups;

// Returns a partition in which each number is a group by itself.
ModuleGroups groups_create(Arena *arena, size_t count);
// Returns the lowest number in the group of `index`, which names that group.
size_t groups_find(ModuleGroups groups, size_t index);
void groups_join(ModuleGroups groups, size_t a, size_t b);

// Each join_by function merges the groups of the modules that must share an image for one reason.

// Joins each module with those whose symbols it uses, where those symbols touch state, either
// themselves or through what they use.
void join_by_state(const SymbolGraph *graph, ModuleGroups groups);
// Joins the modules of one join group that define the same weak state variable.
void join_by_weak_variables(const SymbolGraph *graph, ModuleGroups groups);
// Joins the modules of one join group that take function addresses or call through them, since an
// indirect call reaches only functions of its own image. A module whose symbols are unknown is
// assumed to do both.
void join_by_addresses(const SymbolGraph *graph, ModuleGroups groups);

// ---- Choosing archive members (members.c) ----

// A module that is linked only if something needs it, as that of an archive member is.
typedef struct SpareModule {
  Module *module;
  const HostSymbols *host; // The symbols of the host object that holds it, or NULL
  size_t handle;           // A number by which its supplier knows it
} SpareModule;

typedef VEC(SpareModule) SpareModules;

// Returns the device symbols that `modules` refer to, or that `wanted` names, and that none of the
// modules defines. The driver's own symbols, such as `vprintf`, are among them.
Strings undefined_device_symbols(Arena *arena, const Modules *modules, const Strings *wanted);

// Returns the spare modules that define what `present` and `wanted` lack, and what those modules
// lack in turn, in the order of `spares`. The first module to define a symbol is taken, and its
// `why` is set.
//
// LTO-IR shows no symbols. But nvcc gives each device symbol a host symbol of the same name, so
// such a module is chosen by its object's host symbols.
SpareModules choose_spares(Arena *arena, const Modules *present, const SpareModules *spares,
                           const Strings *wanted);
// Returns all the spare modules that show no symbols. This is the last resort after choose_spares,
// since any of them may define what is still missing.
SpareModules opaque_spares(Arena *arena, const SpareModules *spares);

// ---- Symbols that are learnt by compiling (known_symbols.c) ----

// Stores in the request the symbols that compiling `entry` has shown. If `symbols` is NULL, the
// entry could not be compiled, and no later plan asks for it again.
void keep_entry_symbols(Arena *arena, const PlanRequest *request, const FatbinEntry *entry,
                        const Cubin *symbols);

// ---- Kernels that nothing can launch (reach.c) ----

// Whether host code may refer to this kernel or variable of `modules`.
bool host_reaches(const HostReach *reach, const Modules *modules, const DeviceSymbol *symbol);
// Returns the plan's dropped kernels, and with them the kernels that can be dropped to get rid of
// an `undefined` symbol. That is possible if no variable needs the symbol, and nothing refers to
// the kernels that do.
Strings unlinkable_kernels(Arena *arena, const Plan *plan, const HostReach *reach,
                           const Strings *undefined);
// Returns the kernels and variables that host code does not reach, either directly or through other
// device code. If a module's symbols are unknown, it returns only the plan's dropped kernels.
Strings unreached_symbols(Arena *arena, const Plan *plan, const HostReach *reach);
// Gives a note for each kernel that was dropped because it needs an undefined function.
void note_dropped_kernels(Context *ctx, const Plan *plan);

// ---- Splitting an image (split.c) ----

// Whether -O's split of the modules into images depends on symbols that only assembling a module's
// PTX would show.
bool split_needs_symbols(const PlanRequest *request);

// ---- Choosing a strategy (strategy.c) ----
// The *PTX path* is the strategy by which a module's PTX goes through cuweld's optimiser.

#define INDIRECT_CALLS_REASON                                                                      \
  "it makes virtual or indirect calls, which whole-program code can slow"

// Returns why the PTX path cannot take the module for `arch`, as in "has no PTX for sm_80". Returns
// NULL if it can.
const char *ptx_path_obstacle(Arena *arena, const Module *module, Arch arch);
// Whether the PTX has an instruction that suffers in relocatable code. There ptxas ignores
// setmaxnreg, and may make each wgmma wait for the one before.
bool uses_whole_program_instruction(Span ptx);
// Whether the module's PTX for `arch` has such an instruction.
bool is_hurt_by_relocation(Context *ctx, const Module *module, Arch arch);
// Whether the machine code of a kernel or a function would differ without -dc.
bool function_pays_for_relocation(const DeviceSymbol *function);
// Whether that holds for any function of a module. It is true if `cubin` is NULL.
bool pays_for_relocation(const Cubin *cubin);
// Whether the symbol defines a kernel, other than the empty one that CUB's headers put into every
// file.
bool is_users_kernel(const DeviceSymbol *symbol);
bool is_forced_to_ptx(const Image *image); // Whether --strategy ptx was given
bool is_nvidias_own(const Module *module); // Whether it is the device runtime's or cuFFT's
// Whether the image's module at `index` goes to cuweld's optimiser for `arch`.
bool takes_ptx_path(Arena *arena, const Image *image, size_t index, Arch arch);
// Whether a function is a subroutine of the maths library or of ptxas, or one that the driver
// supplies.
bool is_library_function(const char *name);

// ---- CUB's virtual architecture (cub.c) ----

// Whether the module holds a kernel of CUB's, other than the empty one that its headers put into
// every file.
bool module_launches_cub(const Module *module);
// Whether the image would get another virtual architecture than the CUB code in it was compiled
// for. CUB would then try to launch kernels that do not exist.
bool misleads_cub(Context *ctx, const Image *image);

// ---- Reasons to join two device links (join_needs.c) ----

// One of the device links that will be in the process, and that may have to be joined with another.
// It is an old link, the images that cuweld has made, a shared library with all its images, or
// several of these that are joined already.
//
// A function *can answer* an indirect call if its address is taken and its prototype matches.
typedef struct JoinCandidate {
  const char *name;
  size_t join_group;    // No two candidates have the same
  bool is_own;          // It is in the output, and not in a shared library
  bool is_foreign;      // A library that cuweld did not link
  bool stands_apart;    // The build linked it, so only a call with no other target may join it
  bool is_dropped;      // A library that --as-needed keeps the output from loading
  Modules modules;      // The modules whose code runs in it, where they are known
  ImageOutline outline; // Its indirect calls, the functions that can answer, and its variables
  SymbolGraph *graph; // The graph of its modules. Its arena is NULL until it is built, on first use
} JoinCandidate;

typedef VEC(JoinCandidate) JoinCandidates;

// The reasons to join two candidates, strongest first.
typedef enum JoinReason {
  JOIN_REASON_VARIABLE,    // Both have a writable weak variable
  JOIN_REASON_ONLY_TARGET, // One makes an indirect call that only the other can answer
  JOIN_REASON_DOUBTFUL,    // Both have a weak variable that may be a read-only table
  JOIN_REASON_CALL,        // One makes an indirect call that both can answer
  JOIN_REASON_COUNT,
} JoinReason;

// Two candidates and one reason to join them. An empty JoinNeed has no `caller`.
typedef struct JoinNeed {
  JoinReason join_reason;
  const JoinCandidate *caller, *answerer; // For a variable, the two that define it
  // The function that makes the call, and one that can answer it. For a variable, both are its
  // name.
  const char *calling, *answering;
} JoinNeed;

typedef VEC(JoinNeed) JoinNeeds;

// Returns the candidate's functions that make an indirect call which none of its own functions can
// answer.
Strings unanswered_callers(Arena *arena, const JoinCandidate *candidate);
// Returns one JoinNeed for each pair of candidates that has this reason, and that this reason is
// allowed to join.
JoinNeeds find_join_needs(Context *ctx, const JoinCandidates *candidates, JoinReason join_reason);
// Describes an indirect call that only the other candidate can answer.
const char *unanswered_call_text(Arena *arena, const JoinNeed *need);

// Warns that two candidates stay apart in spite of `need`. `obstacle` says why, and `fix` may be
// NULL.
void warn_of_refused_join(Context *ctx, const JoinNeed *need, const char *obstacle,
                          const char *fix);
// Warns of pairs of candidates that stay apart because the build linked one of them. It gives at
// most one warning that both can answer an indirect call, and one that each has its own copy of a
// writable weak variable. One of the pair is always in the output.
void warn_of_candidates_apart(Context *ctx, const JoinCandidates *candidates);

// Returns the most registers that a kernel can use and still be launched with as large a block as
// with `registers`. A join can raise the count, since a kernel gets the registers of every function
// that its indirect calls may reach.
unsigned registers_for_same_block(unsigned registers);

// ---- Faults in device code (faults.c) ----

// Each of these four reports all the faults of its kind among the modules, and returns false if it
// found one.
bool report_duplicates(Context *ctx, const SymbolGraph *graph);
bool report_constant_overflow(Context *ctx, const SymbolGraph *graph);
bool report_register_limits(Context *ctx, const SymbolGraph *graph);
bool report_id_clashes(Context *ctx, const Modules *modules);

// Reports that `kernel` may use `allowed` registers, and calls a function that needs more.
void report_register_limit(Context *ctx, const SymbolGraph *graph, const char *kernel,
                           unsigned allowed, const char *callee, unsigned needed);
// Gives one warning for each recursion or indirect call that makes the stack size of one of
// `kernels` unknown. `option` is the option that turns the warning off, or NULL.
void warn_of_unknown_stacks(Context *ctx, const SymbolGraph *graph, const Strings *kernels,
                            const char *option);

// Reports that nvlink found a symbol which two files declare differently.
void report_mismatch(Context *ctx, const SymbolGraph *graph, const char *name);
// Reports that nvlink found a kernel with `size` bytes of static shared memory, where there is room
// for `room`.
void report_shared_overflow(Context *ctx, const SymbolGraph *graph, const char *kernel,
                            unsigned size, unsigned room);

// Names a symbol for a message: "kernel `advance(int)`", "device function `f()`" or "device
// variable `x`".
const char *symbol_text(Arena *arena, const DeviceSymbol *symbol);

// ---- Undefined symbols (undefined.c) ----

// Why a host symbol's definition is of no use to the device link.
typedef enum SimilarSymbolKind {
  SIMILAR_HOST,     // It is host code only
  SIMILAR_WHOLE,    // It is in an object that nvcc compiled without -dc
  SIMILAR_UNLINKED, // It is in a shared library whose device code this link cannot reach
} SimilarSymbolKind;

// A host symbol whose name is like that of an undefined device symbol.
typedef struct SimilarSymbol {
  const char *symbol, *file;
  SimilarSymbolKind kind;
} SimilarSymbol;

// What the user may have meant by an undefined symbol. Either list may be empty.
typedef struct NearMisses {
  Modules modules; // Modules that are on the line, but not in the link
  VEC(SimilarSymbol) similar_symbols;
} NearMisses;

// Returns the last identifier of a symbol's name: "step" for `physics::step(Particle&)`.
const char *symbol_identifier(Arena *arena, const char *name);

// Reports an error for each of the undefined device symbols `names`, with what needs it and the
// likeliest fix.
void report_undefined(Context *ctx, const SymbolGraph *graph, const Strings *names,
                      const NearMisses *around);
// Returns the undefined symbols that a kernel or a variable needs. The kernels in `dropped` do not
// count.
Strings graph_needed_undefined(const SymbolGraph *graph, const Strings *dropped);
