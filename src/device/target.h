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

  const PtxListing *listing; // NULL for one that keeps its machine code whatever happens
  Map constants;             // The names of its variables that nothing changes
  const char *problem;       // Why its PTX is not understood
} TargetModule;

// What earlier tries have shown that the optimiser must not do. The maps' keys are symbols' names.
typedef struct Restraints {
  bool must_link; // It cannot be assembled as a whole program
  Map registers;  // Pointers to the most that each of these kernels may use
  Map spared;     // Kernels whose recursive functions are left as they are
  Map held;       // Kernels and functions that keep their plain code
} Restraints;

typedef struct Target {
  Image *image; // With only the modules that have code for `arch`
  Arch arch;
  VEC(TargetModule) modules; // The image's, in its order
  NvlinkRun plain;           // The link without -O, which the result is held to
  Map owners;                // By a public name: the module whose definition that link takes
  Map undecided;             // The weak names for which that cannot be told
  Restraints restraints;
} Target;

Target target_open(Context *ctx, const Plan *plan, const Image *whole, Arch arch);
// Gives up a whole program for linked parts. Their frames differ, so each recursion is tried anew.
void target_must_link(Target *target);
bool target_is_hurt(const Target *target);
// Whether a module's code makes a call that the optimiser might remove, or has been hurt by -dc.
bool target_may_gain(const Target *target);
// Assembles the PTX of the modules that have no machine code, and then runs each plain link.
bool targets_link_plainly(Context *ctx, Toolbox *toolbox, Target *const *targets, size_t count);
// Sets `listing` or `problem` for the modules that can give or take inlined code, or with `all` for
// each that has PTX. False if the job was interrupted.
bool target_list_modules(Context *ctx, Target *target, bool all);
