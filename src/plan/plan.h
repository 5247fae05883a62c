// The `plan` room decides what a device link will do, and reads and writes no file. A device call
// works only inside one image, which is one linked program for the GPU. So the planner must say
// which modules go into which image, for which architectures, and by which strategy. It takes a
// PlanRequest and returns a Plan: the `device` room carries that out, and `explain` prints it.
#pragma once
#include "format/record.h"
#include "options/codegen.h"
#include "options/link.h"

// The device code of a shared library that cuweld linked.
typedef struct Library {
  const char *name, *path;
  Record record;
  Modules modules;     // As in the record
  bool static_runtime; // It holds a copy of the CUDA runtime
} Library;

typedef VEC(const Library *) Libraries;

// What an old link hands down to the image that replaces it.
typedef struct Heritage {
  Map ids; // Of its modules
  LinkOptions options;
  bool is_wish; // No link was made yet, so its architectures are not out of date
} Heritage;

typedef VEC(Heritage) Heritages;

typedef struct PlanRequest {
  const LinkOptions *options;
  const char *output; // For messages
  bool shared_output;
  bool for_one_gpu; // As at run time: its one architecture is taken exactly, suffix and all
  Modules modules;  // Our own: those that the output registers
  Libraries libraries;
  Heritages heritages;
  Strings host_undefined; // Host symbols that nothing defines
  unsigned oldest_arch;   // That the toolkit can link for

  // What earlier tries of this link have shown.
  Strings wanted;  // Device symbols that it needs, though no module's symbols say so
  Strings dropped; // Kernels and variables that nothing refers to, and with which it fails
} PlanRequest;

typedef enum Strategy {
  STRATEGY_PLAIN, // Link the machine code
  STRATEGY_LTO,   // NVIDIA's link-time optimisation, for each module that has LTO-IR
  STRATEGY_PTX,   // cuweld's optimiser, for each module that has PTX
} Strategy;

// Why an image has the plain strategy, where another image could have it for the same reason.
typedef enum Ground {
  GROUND_ITS_OWN, // It has another strategy, or the reason lies in one of its modules
  GROUND_ASKED,
  GROUND_NO_CALLS,
  GROUND_ONLY_MATHS,
  GROUND_NO_LTO_IR,
  GROUND_INDIRECT_CALLS,
  GROUND_CUB,
} Ground;

typedef struct Image {
  Modules modules;
  Arches arches;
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
  bool addresses_apart; // One image could not hold all that take or call function addresses
} Sharing;

typedef struct Plan {
  Modules modules; // Our own
  Images images;
  Sharing sharing;
  Strings dropped;
  Strings missing;      // Device symbols left to a later link. There is then no image
  bool is_possible;     // Else `messages` holds an error
  Diagnostics messages; // To be reported if this is the plan that is carried out
} Plan;

// Whether the image's module of this index is part of its run of LTO.
bool image_uses_lto(const Image *image, size_t index, Arch arch);
// The entry that an image links for its module of this index, or NULL.
const FatbinEntry *image_entry(const Image *image, size_t index, Arch arch);
// The index of the image that holds `module`, which one of them must.
size_t plan_image_of(const Plan *plan, const Module *module);
Modules plan_linked_modules(Arena *arena, const Plan *plan); // Those of all images
bool plan_needs_registration(const Plan *plan);
const char *strategy_name(Strategy strategy);
