// Where the depth of a kernel's calls is not known, the driver cannot size its stack, and the
// kernel has only what the program asked for. Any depth that fits without -O must then fit with it.
#pragma once
#include "format/call_tree.h"

// The cycles of a call tree.
typedef struct Cycles {
  const CallTree *tree;
  size_t *group;      // By node. Nodes that lead to each other share one
  bool *is_recursive; // By node
  CallNodes order;    // A group's nodes stand together, and after all that they call
} Cycles;

Cycles cycles_of(Arena *arena, const CallTree *tree);
// `frames` maps the names of the functions that the optimised kernel may run, its own among them,
// to pointers to their bytes of stack. `kernel` is a node of the plain link's tree.
bool stack_still_fits(Arena *arena, const Cycles *plain, size_t kernel, const Map *frames);
