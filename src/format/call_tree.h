// Which function of a linked image calls which, and how much stack each takes.
#pragma once
#include "format/cubin.h"

typedef struct CallNode {
  const char *name; // As call_node_name gives it. NULL for what is no function
  bool is_kernel;
  uint64_t frame; // In a whole program ptxas records none but a kernel's
  VEC(size_t) callees;
} CallNode;

// Nodes have their symbols' indices. The first is no function: each indirect call leads to it, and
// it leads to each function whose address is taken.
typedef VEC(CallNode) CallTree;

// Needs only cubin_read_header.
bool call_tree_read(Context *ctx, const Cubin *cubin, CallTree *tree);
// A function's name without the $<number> that marks a copy of it.
const char *call_node_name(Arena *arena, const char *name);
// The nodes that `start` leads to, itself first.
typedef VEC(size_t) CallNodes;
CallNodes call_tree_reach(Arena *arena, const CallTree *tree, size_t start);
