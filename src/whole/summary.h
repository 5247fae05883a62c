// The one summary of a target's whole program, made before it is cut into parts. It holds every
// function and variable of the listed modules, with each name resolved as the plain link resolves
// it, and all facts that no single part could know. Parts only read it.
#pragma once
#include "whole/target.h"

typedef struct Entity Entity;
typedef VEC(Entity *) Entities;

// One module's declaration or definition of a name.
struct Entity {
  const PtxListed *listed;
  size_t module;              // Its index in the target
  const DeviceSymbol *symbol; // In the module's machine code, or NULL
  const char *link_name;      // Its own name, with a tag for its module if it is private
  Entity *definition; // The one that counts: itself, another module's, or NULL if none is listed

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
  Entities *modules; // For each of the target's, in the order of its listing
  Map definitions;   // By link name
  // By module: the statements of its functions that run through pointers, or below such a one.
  size_t *virtual_weights;
} ProgramSummary;

// The facts about names and calls. Each variable still counts as one that may change.
ProgramSummary *summary_of_names(Arena *arena, const Target *target);

// The user's own declaration of what a reference names.
static inline Entity *summary_named(const ProgramSummary *summary, const Entity *user,
                                    const PtxReference *reference) {
  return summary->modules[user->module].items[reference->to->index];
}

// Whether code of this module may hold a copy of a function's body.
bool can_have_copy(const ProgramSummary *summary, size_t module, const Entity *function);
// Whether it is an extern __shared__ array, which lies in the launch's dynamic shared memory.
bool is_dynamic_array(const ProgramSummary *summary, const Entity *entity);
// Adds to `reached` all that its entities lead to, each definition once, but not through those in
// `ends`. `seen` holds the link names of those that were reached.
void summary_spread(Arena *arena, const ProgramSummary *summary, Entities *reached, Map *seen,
                    const Map *ends);
