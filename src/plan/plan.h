// What other rooms may call of the `plan` room.
#pragma once
#include "elf/elf.h"
#include "format/format.h"
#include "options/options.h"

// ---- graph.c ----

typedef struct SymbolNode SymbolNode;
typedef VEC(SymbolNode *) SymbolNodes;

// A definition, or a name that no module defines.
struct SymbolNode {
  const char *name;
  Module *module;             // NULL if it is undefined
  size_t module_index, index; // In the graph
  const DeviceSymbol *symbol;
  bool is_read; // On the first definition: some definition of the name is strong, or has a user
  SymbolNode *rival; // The next definition of the same name
  SymbolNodes uses, users;
  SymbolNode
      *via; // Set by graph_spread: the neighbour that it was reached from, or itself for a start
};

typedef struct SymbolGraph {
  Arena *arena;
  Modules modules;
  const Cubin *const *symbols; // By module, or NULL where they are unknown
  SymbolNodes nodes;
  Map definitions; // The first Node of each name that is not file-local
  Map undefined;
  bool is_one_image; // Its modules are known to be linked together, so their circles do not count
} SymbolGraph;

// A module whose symbols are unknown has no nodes.
SymbolGraph graph_build(Arena *arena, const Modules *modules);
// The same, with these symbols for each module in place of its own.
SymbolGraph graph_of_symbols(Arena *arena, const Modules *modules, const Cubin *const *symbols);
// The definition that a reference from this shared library (or NULL, for the output) would get.
SymbolNode *graph_resolve(const SymbolGraph *graph, const void *file, const char *name);

typedef enum Direction { TO_USERS, TO_USES } Direction;
// All that can be reached from `starts`, nearest first, with `via` set. Other nodes' is cleared.
SymbolNodes graph_spread(const SymbolGraph *graph, const SymbolNodes *starts, Direction direction);
// "`a` -> `b` -> `c`" from user to used, along `via` from `node` to where the spread began.
const char *graph_chain_text(Arena *arena, const SymbolNode *node, Direction direction);

// A variable that the program may change, and not one of the compiler's constants.
bool symbol_is_state(const DeviceSymbol *symbol);
bool symbol_uses_addresses(const DeviceSymbol *symbol); // Its own is taken, or it calls through one
bool symbol_touches_state(const DeviceSymbol *symbol);  // Either of the above

// A partition of a graph's modules, by index.
typedef struct ModuleGroups {
  size_t *parents;
} ModuleGroups;

ModuleGroups groups_create(Arena *arena, size_t count);
size_t groups_find(ModuleGroups groups, size_t index); // The lowest index of its group
void groups_join(ModuleGroups groups, size_t a, size_t b);

// Each joins the modules that must share an image for one reason.
void join_by_symbols(const SymbolGraph *graph,
                     ModuleGroups groups); // One uses what the other defines
void join_by_state(const SymbolGraph *graph,
                   ModuleGroups groups); // ... and that touches a variable or address
// These two join only modules of one circle.
void join_by_weak_variables(const SymbolGraph *graph, ModuleGroups groups);
// An indirect call only reaches functions of its own image. A module whose symbols are unknown may
// make one or take an address.
void join_by_addresses(const SymbolGraph *graph, ModuleGroups groups);

// ---- members.c ----

// A module that is linked only if something needs it.
typedef struct SpareModule {
  Module *module;
  const HostSymbols *host; // Of the object that holds it, or NULL
  size_t handle;           // For whoever offers it
} SpareModule;

typedef VEC(SpareModule) SpareModules;

// The device symbols that `modules` refer to and none of them defines, and those of `wanted` that
// none defines. The driver's own, such as `vprintf`, are among them.
Strings undefined_device_symbols(Arena *arena, const Modules *modules, const Strings *wanted);

// Those of `spares` that define what `present` lacks, and what they lack in turn, in the order of
// `spares`. The first to define a symbol wins. Each gets its `why`.
//
// LTO-IR shows no symbols. But nvcc gives each device symbol a stand-in of the same name in the
// host code, so such a module is known by those. Should that not be enough, any of them may define
// what is missing, and `opaque_spares` gives them all.
SpareModules choose_spares(Arena *arena, const Modules *present, const SpareModules *spares,
                           const Strings *wanted);
SpareModules opaque_spares(Arena *arena, const SpareModules *spares);

// ---- plan.c ----

#define SUPPRESS_STACK_WARNING "-suppress-stack-size-warning"

// The device code of a shared library. A foreign one, which cuweld did not link, has no modules
// here until a link needs them, and then gets a record as if it had one.
typedef struct Library {
  const char *name, *path;
  Record record;
  Modules modules;     // As in the record
  bool static_runtime; // It holds a copy of the CUDA runtime
  bool is_foreign;
  // Whether its link was told not to warn of unknown stack sizes, once that has been asked.
  enum { STACKS_UNASKED, STACKS_WARNED_OF, STACKS_SUPPRESSED } stacks;
  size_t circle; // As in a Module. Its modules that another file has claimed are in that one's
  // Its modules would register with no image, or with one that its users cannot share, unless the
  // output claims them.
  bool must_be_claimed;
  // Another file whose device link takes its modules, as Celeritas's "final" libraries do. Or NULL.
  const void *outer_link;
  // For a foreign library: why its modules cannot be claimed, and what would help. Or NULL.
  const char *obstacle, *fix;
  bool is_hidden; // Nor can they be copied
} Library;

typedef VEC(const Library *) Libraries;

// What an old link hands down to the image that replaces it.
typedef struct InheritedSettings {
  Map ids; // Of its modules. Loose device code has no id, and goes by its name
  LinkOptions options;
  bool is_wish; // No link was made yet, so its architectures are not out of date
} InheritedSettings;

typedef VEC(InheritedSettings) InheritedSettingsList;

// What host code can name, beyond what each module's own host code does.
typedef struct HostReach {
  bool (*names)(const void *data, const char *symbol); // NULL if it may name anything
  const void *data;
  bool is_whole; // It sees all the output's host code, which a device-link step does not
} HostReach;

typedef struct PlanRequest {
  const LinkOptions *options;
  const char *output; // For messages
  bool shared_output;
  bool for_one_gpu; // As at run time: its one architecture gets a suffix only if the code needs it
  Modules modules;  // Our own: those that the output registers
  Libraries libraries;
  InheritedSettingsList inherited_list;
  Strings host_undefined; // Host symbols that nothing defines
  unsigned oldest_arch;   // That the toolkit can link for
  HostReach reach;

  // What earlier tries of this link have shown.
  Strings wanted;         // Device symbols that it needs, though no module's symbols say so
  Strings dropped;        // Kernels and variables that nothing refers to, and with which it fails
  Arches lacking_targets; // Each lacks an instruction of the code, so the chip's next one is taken
  Map *symbols; // Of the entries that have been read or compiled, for sight.h. It may be NULL
} PlanRequest;

typedef enum Strategy {
  STRATEGY_PLAIN, // Link the machine code
  STRATEGY_LTO,   // NVIDIA's link-time optimisation, for each module that has LTO-IR
  STRATEGY_PTX,   // cuweld's optimiser, for each module that has PTX
} Strategy;

// Why an image has its strategy, where another image could have it for the same reason.
typedef enum StrategyCause {
  STRATEGY_CAUSE_ITS_OWN, // It has another strategy, or the reason lies in one of its modules
  STRATEGY_CAUSE_ASKED,
  STRATEGY_CAUSE_NO_CALLS,
  STRATEGY_CAUSE_ONLY_MATHS,
  STRATEGY_CAUSE_NO_LTO_IR,
  STRATEGY_CAUSE_INDIRECT_CALLS,
  STRATEGY_CAUSE_CUB,
} StrategyCause;

// A definition that a link must have, though only kernels that it drops would use it.
typedef struct EmptyDefinition {
  DeviceSymbol symbol;
  Prototype prototype; // A function's
} EmptyDefinition;

typedef VEC(EmptyDefinition) EmptyDefinitions;

// What an image lacks for one architecture, beyond the modules that have no code for it.
typedef struct ArchGap {
  Arch arch;
  Strings lost; // The kernels that need one of those modules
  Strings kept; // All other kernels and variables
  EmptyDefinitions blanks;
  Modules barred; // They have code for it, but cannot be linked safely without those modules
} ArchGap;

typedef VEC(ArchGap) ArchGaps;

typedef struct Image {
  Modules modules;
  Arches arches; // A module need not serve all of them
  ArchGaps gaps;
  const LinkOptions *options; // The request's, with what old links hand down
  Strategy strategy;
  const char *reason; // For the strategy
  StrategyCause strategy_cause;
  Strings setbacks;  // What held -O back
  Codegen lto;       // The options of its one run of LTO
  const bool *apart; // By module: its options keep it out of that run

  // Only in the copy that a back end returns.
  const Span *code; // For each architecture: a cubin, or the PTX that was asked for
  Span fatbin;
  Strings remarks; // What else explain says of -O's work on it
} Image;

typedef VEC(Image) Images;

// A library that the images depend on.
typedef struct LibraryUse {
  const Library *library;
  bool shares_state; // It must call the same CUDA runtime as the output
} LibraryUse;

// A library's module that will register with one of our images, so that its variables exist once.
typedef struct ClaimedModule {
  const Library *library;
  uint32_t index; // Among the library's modules
  Module *linked; // What stands for it in the image: itself, or a twin
} ClaimedModule;

// A library's device variable that our host code names, and whose own host name the library hides.
typedef struct ShadowSymbol {
  const DeviceSymbol *variable;
  const Module *module;
} ShadowSymbol;

// How the output shares device code with libraries.
typedef struct Sharing {
  VEC(LibraryUse) uses;
  VEC(ClaimedModule) claims;
  VEC(ShadowSymbol) shadows;
  // The plan that symbols and writable variables alone would give, or NULL if that is this one. The
  // claims that it lacks are loose.
  const struct Plan *firm;
  bool loose_claims_matter; // As in a Record
  bool variables_apart;     // A variable has two copies, since one image would have done harm
} Sharing;

// PTX or LTO-IR that shows its symbols only once it is compiled, and an architecture that it
// serves.
typedef struct UnreadCode {
  const Module *module;
  const FatbinEntry *entry;
  Arch arch;
} UnreadCode;

typedef VEC(UnreadCode) UnreadCodeList;

typedef struct Plan {
  Modules modules; // Our own
  Images images;
  Sharing sharing;
  Strings dropped;
  Strings missing; // Device symbols left to a later link. There is then no image
  UnreadCodeList
      unread;       // If symbols are undefined, knowing those of this code may give a better plan
  bool is_possible; // Else `messages` holds an error
  Diagnostics messages; // To be reported if this is the plan that is carried out
} Plan;

bool modules_hold(const Modules *modules, const Module *module);
bool module_serves(const Module *module, Arch arch);
// Whether the image's module of this index is part of its run of LTO.
bool image_uses_lto(const Image *image, size_t index, Arch arch);
// The entry that an image links for its module of this index, or NULL.
const FatbinEntry *image_entry(const Image *image, size_t index, Arch arch);
// The image with that architecture alone, and with only the modules that have code for it.
Image image_for_arch(Arena *arena, const Image *image, Arch arch);
const ArchGap *image_gap(const Image *image, Arch arch); // Or NULL
// Whether a module is a library's that goes on registering with that library. `sharing` may be
// NULL.
bool sharing_copies(const Sharing *sharing, const Module *module);
// The index of the image that holds `module`, which one of them must. Several may hold the device
// runtime, which registers with the one that has its code.
size_t plan_image_of(const Plan *plan, const Module *module);
Modules plan_linked_modules(Arena *arena, const Plan *plan); // Those of all images, each once
const Plan *firm_plan(const Plan *plan);                     // Its Sharing's, or else itself
bool plan_uses(const Plan *plan, const Library *library);
bool plan_needs_registration(const Plan *plan);
const char *strategy_name(Strategy strategy);

// ---- account ----
// All that `explain` tells of one link.

// An archive member that the host linker takes, and why.
typedef struct PulledMember {
  const char *name, *symbol, *user; // `symbol` and `user` may be NULL
} PulledMember;

typedef struct LinkAccount {
  const char *output;
  Plan plan;
  const Plan *optimized; // What -O would start from, or NULL
  Modules passed;        // Covered by a device link that is already on the line
  Strings changes;       // What is added to, replaced on or taken off the line
  VEC(PulledMember) pulls;
  Modules whole; // For each object built without -dc, all its entries
  Strings files; // The paths of the link's inputs
} LinkAccount;

// ---- crossing.c ----

typedef struct JoinCandidate {
  const char *name;
  size_t circle;     // As in a Module. Each party has its own
  bool is_own;       // It is part of the output, and no shared library
  bool is_foreign;   // A library that cuweld did not link
  bool stands_apart; // The build linked it, so only a call with no other target may join it
  bool is_dropped;   // A library that --as-needed keeps the output from loading
  Modules modules;   // Those of its own code, where they are known
  ImageOutline outline;
  SymbolGraph *graph; // Of its modules. It has no arena until it is needed
} JoinCandidate;

typedef VEC(JoinCandidate) JoinCandidates;

// The reasons to join two parties, from the strongest.
typedef enum JoinReason {
  JOIN_REASON_VARIABLE,    // Both have a writable weak variable
  JOIN_REASON_ONLY_TARGET, // One makes an indirect call that only the other can answer
  JOIN_REASON_DOUBTFUL,    // Both have a weak variable that may be a read-only table
  JOIN_REASON_CALL,        // One makes an indirect call that both can answer
  JOIN_REASON_COUNT,
} JoinReason;

typedef struct JoinNeed {
  JoinReason join_reason;
  const JoinCandidate *caller, *answerer;
  const char *calling, *answering; // Functions' names. For a variable, both are its name
} JoinNeed;

typedef VEC(JoinNeed) JoinNeeds;

// The functions that make an indirect call which none of the party's can answer.
Strings unanswered_callers(Arena *arena, const JoinCandidate *candidate);
// One for each pair of parties that has this bond, and that it may join.
JoinNeeds find_crossings(Context *ctx, const JoinCandidates *candidates, JoinReason join_reason);
const char *crossing_text(Arena *arena, const JoinNeed *crossing);

// Warns that the two parties stay apart in spite of their bond, for the reason `harm`.
void warn_of_refused(Context *ctx, const JoinNeed *crossing, const char *harm, const char *fix);
// Where the build has linked one of two parties: at most one warning that both can answer an
// indirect call, and one that each has its own copy of a writable weak variable. One of the two is
// always part of the output.
void warn_of_candidates_apart(Context *ctx, const JoinCandidates *candidates);

// A kernel gets the registers of each function that its indirect calls may reach. This gives the
// most with which it can have as large a block as with `registers`.
unsigned registers_for_same_block(unsigned registers);

// ---- cub.c ----

// Whether the module holds the kernel that CUB asks about, as any that includes its headers does.
bool module_includes_cub(const Module *module);
bool module_launches_cub(const Module *module);
// Whether an image would have another virtual architecture than CUB code in it was compiled for.
bool misleads_cub(Context *ctx, const Image *image);

// ---- faults.c ----

// Each reports all the faults of its kind among the graph's modules, and is false if there is one.
bool report_duplicates(Context *ctx, const SymbolGraph *graph);
bool report_constant_overflow(Context *ctx, const SymbolGraph *graph);
bool report_register_limits(Context *ctx, const SymbolGraph *graph);
bool report_id_clashes(Context *ctx, const Modules *modules);

// One fault of report_register_limits, with nvlink's counts.
void report_register_limit(Context *ctx, const SymbolGraph *graph, const char *kernel,
                           unsigned allowed, const char *callee, unsigned needed);
// One warning for each recursion or indirect call behind these kernels' unknown stack sizes.
// `option` is what turns the warning off, or NULL.
void warn_of_unknown_stacks(Context *ctx, const SymbolGraph *graph, const Strings *kernels,
                            const char *option);

// What nvlink found of these: a symbol that two files declare differently, and a kernel that has
// `size` bytes of static shared memory where there is room for `room`.
void report_mismatch(Context *ctx, const SymbolGraph *graph, const char *name);
void report_shared_overflow(Context *ctx, const SymbolGraph *graph, const char *kernel,
                            unsigned size, unsigned room);

// "kernel `advance(int)`", "device function `f()`", "device variable `x`"
const char *symbol_text(Arena *arena, const DeviceSymbol *symbol);

// ---- planner.c ----

// Reports nothing: what it has to say is in the plan.
Plan plan_make(Context *ctx, const PlanRequest *request);
// The plan for an output that leaves the device symbols `missing` to a later link.
Plan plan_leave_incomplete(Context *ctx, const Plan *plan, const Strings *missing);

// ---- reach.c ----

bool host_reaches(const HostReach *reach, const Modules *modules, const DeviceSymbol *symbol);
// The plan's dropped kernels, and then those that need one of the `undefined` symbols, if only
// kernels that nothing refers to need it.
Strings unlinkable_kernels(Arena *arena, const Plan *plan, const HostReach *reach,
                           const Strings *undefined);
// The kernels and variables that neither host code nor a kernel that it reaches refers to.
Strings unreached_symbols(Arena *arena, const Plan *plan, const HostReach *reach);
// A note for each kernel of plan->dropped.
void note_dropped_kernels(Context *ctx, const Plan *plan);

// ---- sight.c ----

// Keeps what compiling an entry has shown. If `symbols` is NULL, it is not asked for again.
void keep_entry_symbols(Arena *arena, const PlanRequest *request, const FatbinEntry *entry,
                        const Cubin *symbols);

// ---- split.c ----

// Whether the split depends on symbols that only assembling a module's PTX would show.
bool split_needs_symbols(const PlanRequest *request);

// ---- strategy.c ----

#define INDIRECT_CALLS_REASON                                                                      \
  "it makes virtual or indirect calls, which whole-program code can slow"

Image with_plain_strategy(Arena *arena, Image image); // Without -O
// NULL if the PTX path can take the module for `arch`, else why not: "has no PTX for sm_80".
const char *ptx_path_obstacle(Arena *arena, const Module *module, Arch arch);
// In relocatable code ptxas ignores setmaxnreg, and may make each wgmma wait for the one before.
bool uses_whole_program_instruction(Span ptx);
bool is_hurt_by_relocation(Context *ctx, const Module *module, Arch arch); // Its PTX has either
// Whether the machine code of a kernel or a function would differ without -dc.
bool function_pays_for_relocation(const DeviceSymbol *function);
bool pays_for_relocation(const Cubin *cubin); // The same for any of a module's. True for NULL
// False for the empty kernel that CUB's headers put into every file.
bool is_users_kernel(const DeviceSymbol *symbol);
bool is_forced_to_ptx(const Image *image); // By --strategy
bool is_nvidias_own(const Module *module); // The device runtime, or cuFFT
// Whether the image's module of this index goes to cuweld's optimiser.
bool takes_ptx_path(Arena *arena, const Image *image, size_t index, Arch arch);
// The maths library's and ptxas's own subroutines, and those that the driver supplies.
bool is_library_function(const char *name);

// ---- undefined.c ----

typedef enum SimilarSymbolKind {
  SIMILAR_HOST,     // Host code only
  SIMILAR_WHOLE,    // In an object that nvcc compiled without -dc
  SIMILAR_UNLINKED, // In a shared library whose device code this link cannot reach
} SimilarSymbolKind;

// A host symbol whose name is like that of an undefined device symbol.
typedef struct SimilarSymbol {
  const char *symbol, *file;
  SimilarSymbolKind kind;
} SimilarSymbol;

// Where to look for what the user may have meant. Either list may be empty.
typedef struct NearMisses {
  Modules modules; // On the line but not in the link
  VEC(SimilarSymbol) similar_symbols;
} NearMisses;

// The last identifier of a symbol's name: "step" for `physics::step(Particle&)`.
const char *symbol_identifier(Arena *arena, const char *name);

void report_undefined(Context *ctx, const SymbolGraph *graph, const Strings *names,
                      const NearMisses *around);
// The undefined symbols that a kernel or a variable needs, but for the kernels in `dropped`.
Strings graph_needed_undefined(const SymbolGraph *graph, const Strings *dropped);
