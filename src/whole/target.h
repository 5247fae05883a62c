// A target is one architecture of an image that -O builds.
#pragma once
#include "device/nvlink.h"
#include "optimize/listing.h"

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
typedef enum Latitude {
  LATITUDE_WHOLE,       // Whole-program code
  LATITUDE_LINKED,      // Relocatable code, with calls inlined
  LATITUDE_USUAL_CALLS, // The same, but a recursion keeps the usual calling convention
  LATITUDE_SPARED,      // The same, but the functions in and below a recursion stay as they are
  LATITUDE_PLAIN,       // The code that the compiler wrote
} Latitude;

// What earlier rounds have shown that -O must not do to one kernel or function.
typedef struct Restraint {
  Latitude latitude;
  bool is_alone;      // It shares its part with no other
  bool is_demanded;   // It gets a part of its own, even if the optimiser changes nothing
  bool is_held;       // All that it may call keeps its plain code too
  unsigned registers; // The most that it may use, or 0
  const char *why;    // A sentence for the user, or NULL
} Restraint;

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

  Map restraints;        // By a symbol's name
  Strings restrained;    // Those names, in the order of their first restraints
  const char *must_link; // Why no kernel can have whole-program code, or NULL

  // May change the run of ptxas on each part. It may be NULL.
  void (*vary_job)(void *data, ToolJob *job);
  void *vary_data;
} Target;

Target target_open(Context *ctx, const Plan *plan, const HostReach *reach, const Image *whole,
                   Arch arch);
// The machine code that the plain link takes of an image's module, or NULL.
const Cubin *image_cubin(Context *ctx, const Image *image, size_t index, Arch arch);
// Whether a module with PTX has code that would differ without -dc.
bool target_may_gain(const Target *target);
// Assembles the PTX of the modules that have no machine code, and then runs each plain link.
bool targets_link_plainly(Context *ctx, Toolbox *toolbox, Target *const *targets, size_t count);
// Sets `listing` or `problem` for each module that has PTX. False if the job was interrupted.
bool target_list_modules(Context *ctx, Target *target);

// A function's name for a sentence: in source terms, without a long list of parameters.
const char *brief_title(Arena *arena, const char *name);

Restraint restraint_on(const Target *target, const char *name);
// The same, to be changed.
Restraint *target_restraint(Arena *arena, Target *target, const char *name);
