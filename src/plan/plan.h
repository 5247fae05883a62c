// What a device link will do, as plain data. A link carries it out, and `explain` prints it.
#pragma once
#include "format/record.h"

typedef enum Strategy {
  STRATEGY_PLAIN, // Link the machine code
  STRATEGY_LTO,   // NVIDIA's link-time optimisation, for each module that has LTO-IR
  STRATEGY_PTX,   // cuweld's optimiser, for each module that has PTX
} Strategy;

// One linked program for the GPU, in one or more architectures.
typedef struct Image {
  Modules modules;
  Arches arches;
  Strategy strategy;
  const char *reason; // For the strategy
  Strings setbacks;   // What held -O back
  Span fatbin;        // Once it is built
} Image;

// The device code of a shared library that cuweld linked.
typedef struct Library {
  const char *name, *path;
  Record record;
  Modules modules;     // As in the record
  bool static_runtime; // It holds a copy of the CUDA runtime
  bool used;           // Set by the plan: the images depend on it
  bool shares_state;   // Set by the plan: it must call the same runtime as the output
} Library;

// A library's module that will register with one of our images, so that its variables exist once.
typedef struct Claim {
  Library *library;
  uint32_t index; // Among the library's modules
  Module *linked; // What stands for it in the image: itself, or a twin
} Claim;

// A library's device variable that our host code names.
typedef struct Shadow {
  const DeviceSymbol *variable;
  const Module *module;
} Shadow;

// An archive member or library that the host linker takes, and why.
typedef struct HostPull {
  const char *name, *symbol, *user; // `symbol` and `user` may be NULL
} HostPull;

typedef struct Plan {
  // What the link has.
  const char *output;
  bool shared_output;
  Modules modules; // Our own: those that our output registers
  VEC(Library *) libraries;
  Strings wanted;         // Device symbols that only nvlink's errors showed a need for
  Strings host_undefined; // Host symbols that nothing defines
  Arches requested;       // Or none
  bool lto;               // Use LTO-IR wherever there is some
  bool optimize;          // -O
  const char *forced;     // The value of --strategy, or NULL
  unsigned oldest_arch;   // That the toolkit can link for

  // What it does with it.
  VEC(Image) images;
  VEC(Claim) claims;
  VEC(Shadow) shadows;
  Strings dropped; // Kernels that nothing refers to and that cannot be linked
  Strings missing; // Device symbols left to a later link. There is then no image

  // For `explain`.
  Strings changes; // What is added to, replaced on or taken off the line
  VEC(HostPull) pulls;
  Modules passed; // Covered by a device link that is already on the line
} Plan;

// Fills in the images, claims and shadows afresh.
bool plan_images(Context *ctx, Plan *plan);
// The entry of `module` that an image links for `arch`, or NULL.
const FatbinEntry *image_entry(const Image *image, const Module *module, Arch arch);
// The index of the image that holds `module`, which one of them must.
size_t plan_image_of(const Plan *plan, const Module *module);
Modules plan_linked_modules(Arena *arena, const Plan *plan); // Those of all images
bool plan_needs_registration(const Plan *plan);
const char *strategy_name(Strategy strategy);
// "a.o, b.o and 3 more"
const char *modules_text(Arena *arena, const Modules *modules);
