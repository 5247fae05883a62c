// Natural loops with one way back to their header.
#include "optimize/private.h"

static const Edge *only_back_edge(const Block *header) {
  const Edge *back = NULL;
  vec_each(edge, &header->in) {
    if (!(*edge)->from->rank || !dominates(header, (*edge)->from)) continue;
    if (back) return NULL;
    back = *edge;
  }
  return back;
}

static int compare_ranks(const void *left, const void *right) {
  uint32_t a = (*(Block *const *)left)->rank, b = (*(Block *const *)right)->rank;
  return (a > b) - (a < b);
}

static void add_block(Flow *flow, Loop *loop, Block *block) {
  if (!block->rank || loop_holds(loop, block)) return;
  block->loop_header = loop->header;
  loop->size += block->end - block->first;
  vec_push(&flow->arena, &loop->blocks, block);
}

bool loop_find(Flow *flow, Block *header, size_t limit, Loop *loop) {
  *loop = (Loop){.header = header, .back = only_back_edge(header)};
  if (!loop->back) return false;
  add_block(flow, loop, header);
  add_block(flow, loop, loop->back->from);
  for (size_t i = 0; i < loop->blocks.count; i++) {
    const Block *block = loop->blocks.items[i];
    if (loop->size > limit || !flow_spend(flow, block->in.count + block->end - block->first))
      return false;
    if (block != header)
      vec_each(edge, &block->in) add_block(flow, loop, (*edge)->from);
  }
  vec_sort(&loop->blocks, compare_ranks);
  return true;
}
