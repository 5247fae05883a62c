// Where each value is needed. A phi reads its inputs at the ends of the blocks that they come from,
// and only if it is read itself.
#pragma once
#include "optimize/flow.h"

typedef struct Readers {
  bool exist;
  uint32_t low, high; // The least and greatest `enter` of their blocks, but for the value's own
} Readers;

// By value.
const Readers *find_readers(Flow *flow);
bool is_made_in(const Flow *flow, Value value, const Block *block);
