// Natural loops with one way back to their header.
#pragma once
#include "optimize/flow.h"

typedef struct Loop {
  Block *header;
  const Edge *back;
  Blocks blocks; // In reverse postorder
  size_t size;   // In statements
} Loop;

// False if the block heads no such loop of at most `limit` statements.
bool loop_find(Flow *flow, Block *header, size_t limit, Loop *loop);

// This holds until the next loop_find.
static inline bool loop_holds(const Loop *loop, const Block *block) {
  return block->loop_header == loop->header;
}
