// What the summary says of one kernel or function together with all that it calls directly.
#pragma once
#include "whole/summary.h"

// Each entity here is the first of its kind that was met, or NULL.
typedef struct Closure {
  const Entity *outside;   // A callee of which it cannot have a copy
  const Entity *recursive; // A function that leads to itself
  const Entity *indirect;  // A function that calls through a pointer
  const Entity *addressed; // A function whose address it takes
  bool names_pointers;     // It names a variable that holds functions' addresses
  bool has_copies;         // It calls a function of the user's of which it can have a copy
  bool syncs_grid;
  uint64_t dynamic_alignment; // The largest of its extern __shared__ arrays
  // Its own module, and those whose private variables and addresses it names. To give it new code,
  // each of these must be assembled again.
  VEC(size_t) modules;
} Closure;

Closure closure_of(Arena *arena, const ProgramSummary *summary, const Entity *root);
// Why a kernel with this closure cannot have whole-program code, as "it ...". NULL if it can.
const char *closure_obstacle(Arena *arena, const ProgramSummary *summary, const Entity *kernel,
                             const Closure *closure);
