#include "optimize/readers.h"

typedef struct Search {
  Flow *flow;
  Readers *readers;
  VEC(const Phi *) pending;
} Search;

bool is_made_in(const Flow *flow, Value value, const Block *block) {
  const Origin *origin = &flow->origins.items[value];
  if (origin->phi) return origin->phi->block == block;
  return value && origin->statement >= block->first && origin->statement < block->end;
}

static void note(Search *search, Value value, const Block *block) {
  Readers *readers = &search->readers[value];
  const Phi *phi = search->flow->origins.items[value].phi;
  if (phi && !readers->exist) vec_push(&search->flow->arena, &search->pending, phi);
  readers->exist = true;
  if (!block->rank || is_made_in(search->flow, value, block)) return;
  if (!readers->high || block->enter < readers->low) readers->low = block->enter;
  if (block->enter > readers->high) readers->high = block->enter;
}

const Readers *find_readers(Flow *flow) {
  Search search = {flow, .readers = arena_array(&flow->arena, Readers, flow->origins.count)};
  vec_each(block, &flow->order) {
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      for (size_t i = 0; flow->traffic[at] && i < flow->work->body.items[at].count; i++)
        note(&search, flow->traffic[at][i].read, *block);
  }
  while (search.pending.count) {
    const Phi *phi = search.pending.items[--search.pending.count];
    vec_each(edge, &phi->block->in) note(&search, phi->inputs[edge_at], (*edge)->from);
  }
  return search.readers;
}
