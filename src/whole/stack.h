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
// `kernel` and `new_kernel` are one kernel's nodes in the plain link's tree and in the result's.
bool stack_still_fits(Arena *arena, const Cycles *plain, size_t kernel, const Cycles *result,
                      size_t new_kernel);
