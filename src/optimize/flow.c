// Blocks and dominators, by Cooper, Harvey and Kennedy's method.
#include "optimize/private.h"

enum { EFFORT_PER_STATEMENT = 400, EFFORT_AT_LEAST = 100000 };

static bool is_exit(const PtxStatement *statement) {
  return ptx_is(statement, PTX_BRA) || ptx_is(statement, PTX_BRX) || ptx_is(statement, PTX_RET) ||
         ptx_is(statement, PTX_EXIT);
}

PtxStatement *block_exit(const Flow *flow, const Block *block) {
  if (block->end == block->first) return NULL;
  PtxStatement *last = &flow->work->body.items[block->end - 1];
  return is_exit(last) ? last : NULL;
}

bool flow_spend(Flow *flow, size_t effort) {
  flow->effort -= effort < flow->effort ? effort : flow->effort;
  return flow->effort != 0;
}

static void add_block(Flow *flow, size_t first) {
  Block *block = arena_new(&flow->arena, Block);
  block->first = block->end = first;
  block->number = (uint32_t)flow->blocks.count;
  vec_push(&flow->arena, &flow->blocks, block);
}

// Gives the block of each label, by the label's index.
static Block **find_blocks(Flow *flow) {
  size_t label_count = body_symbols(&flow->arena, &flow->work->body, PTX_LABEL).count;
  Block **labelled = arena_array(&flow->arena, Block *, label_count);
  add_block(flow, 0);
  add_block(flow, 0);
  vec_each(statement, &flow->work->body) {
    if (statement->kind == PTX_TARGET) {
      if ((*vec_last(&flow->blocks))->first != statement_at) add_block(flow, statement_at);
      labelled[statement->operands[0].symbol->index] = *vec_last(&flow->blocks);
    }
    (*vec_last(&flow->blocks))->end++;
    if (is_exit(statement)) add_block(flow, statement_at + 1);
  }
  return labelled;
}

static void add_edge(Flow *flow, Block *from, Block *to, bool is_jump) {
  Edge *edge = arena_new(&flow->arena, Edge);
  *edge = (Edge){.from = from, .to = to, .is_jump = is_jump};
  edge->index = (uint32_t)edge->to->in.count;
  vec_push(&flow->arena, &from->out, edge);
  vec_push(&flow->arena, &edge->to->in, edge);
}

static void add_edges(Flow *flow, Block *const *labelled, size_t at) {
  Block *block = flow->blocks.items[at];
  const PtxStatement *exit = block_exit(flow, block);
  if (exit && ptx_is(exit, PTX_BRA))
    add_edge(flow, block, labelled[exit->operands[0].symbol->index], true);
  if (exit && ptx_is(exit, PTX_BRX)) {
    const PtxStatement *table = exit;
    while (table->kind != PTX_TABLE) table--;
    for (size_t i = 1; i < table->count; i++)
      add_edge(flow, block, labelled[table->operands[i].symbol->index], true);
  }
  if ((!exit || ptx_guard(exit)) && at + 1 < flow->blocks.count)
    add_edge(flow, block, flow->blocks.items[at + 1], false);
}

static void find_order(Flow *flow) {
  Blocks path = {0}, finished = {0};
  bool *is_seen = arena_array(&flow->arena, bool, flow->blocks.count);
  size_t *followed = arena_array(&flow->arena, size_t, flow->blocks.count); // Of its edges out
  vec_push(&flow->arena, &path, flow->blocks.items[0]);
  while (path.count) {
    Block *block = *vec_last(&path);
    if (followed[block->number] == block->out.count) {
      vec_push(&flow->arena, &finished, block);
      path.count--;
      continue;
    }
    Block *next = block->out.items[followed[block->number]++]->to;
    if (!is_seen[next->number]) vec_push(&flow->arena, &path, next);
    is_seen[next->number] = true;
  }
  for (size_t i = finished.count; i--;) {
    vec_push(&flow->arena, &flow->order, finished.items[i]);
    finished.items[i]->rank = (uint32_t)flow->order.count;
  }
}

static Block *common_dominator(Flow *flow, Block *a, Block *b) {
  while (a != b && flow_spend(flow, 1)) {
    if (a->rank > b->rank)
      a = a->dominator;
    else
      b = b->dominator;
  }
  return a;
}

static bool find_dominators(Flow *flow) {
  flow->order.items[0]->dominator = flow->order.items[0];
  for (bool changed = true; changed && flow_spend(flow, flow->order.count);) {
    changed = false;
    for (size_t i = 1; i < flow->order.count; i++) {
      Block *block = flow->order.items[i], *found = NULL;
      vec_each(edge, &block->in) {
        Block *from = (*edge)->from;
        if (from->dominator) found = found ? common_dominator(flow, found, from) : from;
      }
      changed |= found != block->dominator;
      block->dominator = found;
    }
  }
  return flow->effort != 0;
}

// A block comes after its dominator in `order`, so subtrees can be sized backwards.
static void number_tree(Flow *flow) {
  Block **order = flow->order.items;
  size_t count = flow->order.count;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each block of `order` has a dominator
  for (size_t i = count; i-- > 1;) order[i]->dominator->leave += order[i]->leave + 1;
  flow->tree = (Blocks){arena_array(&flow->arena, Block *, count), count, count};
  flow->tree.items[0] = order[0];
  uint32_t *placed = arena_array(&flow->arena, uint32_t, flow->blocks.count); // Of those below it
  for (size_t i = 1; i < count; i++) {
    Block *block = order[i], *parent = block->dominator;
    block->enter = parent->enter + 1 + placed[parent->number];
    placed[parent->number] += block->leave + 1;
    block->leave += block->enter;
    flow->tree.items[block->enter] = block;
  }
}

static bool find_frontiers(Flow *flow) {
  vec_each(block, &flow->order)
    vec_each(edge, &(*block)->in) {
      for (Block *at = (*edge)->from; at->rank && at != (*block)->dominator; at = at->dominator) {
        if (at->frontier.count && *vec_last(&at->frontier) == *block) break;
        if (!flow_spend(flow, 4)) return false;
        vec_push(&flow->arena, &at->frontier, *block);
      }
    }
  return true;
}

bool flow_open(Flow *flow, Work *work) {
  *flow = (Flow){.work = work, .effort = EFFORT_AT_LEAST + EFFORT_PER_STATEMENT * work->body.count};
  flow->arena.on_exhausted = work->arena->on_exhausted;
  Block **labelled = find_blocks(flow);
  for (size_t i = 0; i < flow->blocks.count; i++) add_edges(flow, labelled, i);
  find_order(flow);
  if (!find_dominators(flow)) return false;
  number_tree(flow);
  return find_frontiers(flow) && flow_number_values(flow);
}

void flow_close(Flow *flow) { arena_free(&flow->arena); }
