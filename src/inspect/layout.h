// A kernel's parameters in source terms, and the order that would take the least room.
#pragma once
#include "inspect/kernel_table.h"

typedef struct ParameterOrder {
  bool known;        // False unless every alignment is
  size_t *positions; // The parameters' present positions, in the new order
  uint64_t size;
} ParameterOrder;

// Gives the rows' parameters the types, names and alignments that anything in the file tells.
void layout_describe(Context *ctx, const Inventory *inventory, KernelRows *rows);
// The present order, if none is smaller.
ParameterOrder layout_smallest_order(Arena *arena, const Kernel *kernel);
uint64_t layout_padding_before(const Kernel *kernel, size_t position);
uint64_t layout_padding(const Kernel *kernel);
