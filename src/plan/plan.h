// The `plan` room decides what a device link will do, and reads and writes no file. A device call
// works only inside one image, which is one linked program for the GPU. So the planner must say
// which modules go into which image, for which architectures, and by which strategy. It takes a
// PlanRequest and returns a Plan: the `device` room carries that out, and `explain` prints it.
#pragma once
#include "format/prototype.h"
#include "format/record.h"
#include "options/codegen.h"
#include "options/link.h"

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
typedef struct Heritage {
  Map ids; // Of its modules. Loose device code has no id, and goes by its name
  LinkOptions options;
  bool is_wish; // No link was made yet, so its architectures are not out of date
} Heritage;

typedef VEC(Heritage) Heritages;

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
  Heritages heritages;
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
typedef enum Ground {
  GROUND_ITS_OWN, // It has another strategy, or the reason lies in one of its modules
  GROUND_ASKED,
  GROUND_NO_CALLS,
  GROUND_ONLY_MATHS,
  GROUND_NO_LTO_IR,
  GROUND_INDIRECT_CALLS,
  GROUND_CUB,
} Ground;

// A definition that a link must have, though only kernels that it drops would use it.
typedef struct Blank {
  DeviceSymbol symbol;
  Prototype prototype; // A function's
} Blank;

typedef VEC(Blank) Blanks;

// What an image lacks for one architecture, beyond the modules that have no code for it.
typedef struct Gap {
  Arch arch;
  Strings lost; // The kernels that need one of those modules
  Strings kept; // All other kernels and variables
  Blanks blanks;
  Modules barred; // They have code for it, but cannot be linked safely without those modules
} Gap;

typedef VEC(Gap) Gaps;

typedef struct Image {
  Modules modules;
  Arches arches; // A module need not serve all of them
  Gaps gaps;
  const LinkOptions *options; // The request's, with what old links hand down
  Strategy strategy;
  const char *reason; // For the strategy
  Ground ground;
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
typedef struct Claim {
  const Library *library;
  uint32_t index; // Among the library's modules
  Module *linked; // What stands for it in the image: itself, or a twin
} Claim;

// A library's device variable that our host code names, and whose own host name the library hides.
typedef struct Shadow {
  const DeviceSymbol *variable;
  const Module *module;
} Shadow;

// How the output shares device code with libraries.
typedef struct Sharing {
  VEC(LibraryUse) uses;
  VEC(Claim) claims;
  VEC(Shadow) shadows;
  // The plan that symbols and writable variables alone would give, or NULL if that is this one. The
  // claims that it lacks are loose.
  const struct Plan *firm;
  bool loose_claims_matter; // As in a Record
  bool variables_apart;     // A variable has two copies, since one image would have done harm
} Sharing;

// PTX or LTO-IR that shows its symbols only once it is compiled, and an architecture that it
// serves.
typedef struct Unread {
  const Module *module;
  const FatbinEntry *entry;
  Arch arch;
} Unread;

typedef VEC(Unread) Unreads;

typedef struct Plan {
  Modules modules; // Our own
  Images images;
  Sharing sharing;
  Strings dropped;
  Strings missing;  // Device symbols left to a later link. There is then no image
  Unreads unread;   // If symbols are undefined, knowing those of this code may give a better plan
  bool is_possible; // Else `messages` holds an error
  Diagnostics messages; // To be reported if this is the plan that is carried out
} Plan;

bool modules_hold(const Modules *modules, const Module *module);
bool module_serves(const Module *module, Arch arch);
// LTO-IR with no host object, such as cuFFT's, which is for the oldest GPU so that it can serve
// any.
bool is_loose_ltoir(const Module *module);
// Whether the image's module of this index is part of its run of LTO.
bool image_uses_lto(const Image *image, size_t index, Arch arch);
// The entry that an image links for its module of this index, or NULL.
const FatbinEntry *image_entry(const Image *image, size_t index, Arch arch);
// The image with that architecture alone, and with only the modules that have code for it.
Image image_for_arch(Arena *arena, const Image *image, Arch arch);
const Gap *image_gap(const Image *image, Arch arch); // Or NULL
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
