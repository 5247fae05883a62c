// Finds the flow of control and data in a lowered function. It finds blocks and dominators by
// Cooper, Harvey and Kennedy's method, then numbers the writes of registers by Cytron's method, and
// finds loops on request.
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

// Cuts the body into blocks. Returns the block of each label, indexed by the label's index.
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

// Sets `order` to the blocks that can be reached, in reverse postorder, and gives each its rank.
static void find_order(Flow *flow) {
  Blocks path = {0}, finished = {0};
  bool *is_seen = arena_array(&flow->arena, bool, flow->blocks.count);
  // For each block, this counts the edges out of it that have been followed.
  size_t *followed = arena_array(&flow->arena, size_t, flow->blocks.count);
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

// Sets `tree`, and each block's `enter` and `leave`. A block comes after its dominator in `order`,
// so one backward pass finds the size of every subtree.
static void number_tree(Flow *flow) {
  Block **order = flow->order.items;
  size_t count = flow->order.count;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each block of `order` has a dominator
  for (size_t i = count; i-- > 1;) order[i]->dominator->leave += order[i]->leave + 1;
  flow->tree = (Blocks){arena_array(&flow->arena, Block *, count), count, count};
  flow->tree.items[0] = order[0];
  // For each block, this counts the blocks of its subtree that have been given a place.
  uint32_t *placed = arena_array(&flow->arena, uint32_t, flow->blocks.count);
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

// What is known of one register while its writes are being numbered.
typedef struct RegisterState {
  Blocks writers;
  size_t writes;
  bool needs_phis;
  const Block *last_set; // The latest block that was seen to write the register unconditionally
  Value current;
} RegisterState;

// A register's earlier value, which is restored when the walk leaves the blocks that `block`
// dominates.
typedef struct SavedValue {
  RegisterState *state;
  Value value;
  const Block *block;
} SavedValue;

typedef struct Numbering {
  Flow *flow;
  PtxSymbols symbols;
  RegisterState *registers;
  VEC(SavedValue) undo;
} Numbering;

static bool may_write(const PtxStatement *statement, const PtxOperand *operand) {
  PtxOperation operation = statement->opcode->operation;
  if (operation == PTX_EFFECT) return RULE_IF("effect-writes", operand->group <= PTX_PIPED);
  return operation >= PTX_LD && operand->position == 0;
}

static bool must_write(const PtxStatement *statement, const PtxOperand *operand) {
  return operand->position == 0 && statement->opcode->operation >= PTX_LD && !ptx_guard(statement);
}

static void note_writes(Numbering *numbering, Block *block, const PtxStatement *statement) {
  ptx_each_operand(operand, statement) {
    if (!ptx_is_register(operand) || !may_write(statement, operand)) continue;
    RegisterState *state = &numbering->registers[operand->symbol->index];
    state->writes++;
    if (!state->writers.count || *vec_last(&state->writers) != block)
      vec_push(&numbering->flow->arena, &state->writers, block);
  }
}

// Marks the registers that need phis. A read needs none if a write earlier in its own block, or the
// register's only write, is sure to come before it.
static void note_reads(Numbering *numbering, const Block *block, const PtxStatement *statement) {
  ptx_each_operand(operand, statement) {
    if (!ptx_is_register(operand) || must_write(statement, operand)) continue;
    RegisterState *state = &numbering->registers[operand->symbol->index];
    if (state->last_set != block &&
        !(state->writes == 1 && state->last_set && dominates(state->last_set, block)))
      state->needs_phis = true;
  }
  ptx_each_operand(operand, statement) {
    if (ptx_is_register(operand) && must_write(statement, operand))
      numbering->registers[operand->symbol->index].last_set = block;
  }
}

static Value new_value(Flow *flow, ValueOrigin origin) {
  vec_push(&flow->arena, &flow->origins, origin);
  return (Value)flow->origins.count - 1;
}

static bool place_phis(Flow *flow, PtxSymbol *symbol, Blocks *pending) {
  while (pending->count) {
    const Block *writer = pending->items[--pending->count];
    if (!flow_spend(flow, writer->frontier.count)) return false;
    vec_each(join, &writer->frontier) {
      if ((*join)->phis.count && (*vec_last(&(*join)->phis))->symbol == symbol) continue;
      if (!flow_spend(flow, 4 + (*join)->in.count)) return false;
      Phi *phi = arena_new(&flow->arena, Phi);
      *phi = (Phi){symbol, *join, new_value(flow, (ValueOrigin){.phi = phi, .block = *join}),
                   arena_array(&flow->arena, Value, (*join)->in.count)};
      vec_push(&flow->arena, &(*join)->phis, phi);
      vec_push(&flow->arena, pending, *join);
    }
  }
  return true;
}

static void set_current(Numbering *numbering, const Block *block, const PtxSymbol *symbol,
                        Value value) {
  RegisterState *state = &numbering->registers[symbol->index];
  vec_push(&numbering->flow->arena, &numbering->undo, (SavedValue){state, state->current, block});
  state->current = value;
}

static void number_statement(Numbering *numbering, const Block *block, size_t at) {
  Flow *flow = numbering->flow;
  const PtxStatement *statement = &flow->work->body.items[at];
  if (statement->kind != PTX_INSTRUCTION) return;
  OperandValues *values = flow->values[at] =
      arena_array(&flow->arena, OperandValues, statement->count);
  for (size_t i = 0; i < statement->count; i++) {
    const PtxOperand *operand = &statement->operands[i];
    if (ptx_is_register(operand) && !must_write(statement, operand))
      values[i].read = numbering->registers[operand->symbol->index].current;
  }
  for (size_t i = 0; i < statement->count; i++) {
    const PtxOperand *operand = &statement->operands[i];
    if (!ptx_is_register(operand) || !may_write(statement, operand)) continue;
    values[i].written = new_value(flow, (ValueOrigin){.statement = at, .block = block});
    set_current(numbering, block, operand->symbol, values[i].written);
  }
}

static void number_block(Numbering *numbering, const Block *block) {
  while (numbering->undo.count && !dominates(vec_last(&numbering->undo)->block, block)) {
    SavedValue undo = numbering->undo.items[--numbering->undo.count];
    undo.state->current = undo.value;
  }
  vec_each(phi, &block->phis) set_current(numbering, block, (*phi)->symbol, (*phi)->result);
  for (size_t at = block->first; at < block->end; at++) number_statement(numbering, block, at);
  vec_each(edge, &block->out)
    vec_each(phi, &(*edge)->to->phis) {
      (*phi)->inputs[(*edge)->index] = numbering->registers[(*phi)->symbol->index].current;
    }
}

static bool number_values(Flow *flow) {
  const PtxStatements *body = &flow->work->body;
  Numbering numbering = {.flow = flow, .symbols = body_symbols(&flow->arena, body, PTX_REGISTER)};
  numbering.registers = arena_array(&flow->arena, RegisterState, numbering.symbols.count);
  flow->register_count = numbering.symbols.count;
  flow->is_stable = arena_array(&flow->arena, bool, numbering.symbols.count);
  flow->values = arena_array(&flow->arena, OperandValues *, body->count);
  new_value(flow, (ValueOrigin){0});
  vec_each(block, &flow->order) {
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      note_writes(&numbering, *block, &body->items[at]);
  }
  vec_each(block, &flow->order) {
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      note_reads(&numbering, *block, &body->items[at]);
  }
  vec_each(symbol, &numbering.symbols) {
    RegisterState *state = &numbering.registers[symbol_at];
    flow->is_stable[symbol_at] = state->writes == 1 && !state->needs_phis;
    if (state->needs_phis && !place_phis(flow, *symbol, &state->writers)) return false;
  }
  vec_each(block, &flow->tree) number_block(&numbering, *block);
  return true;
}

bool flow_open(Flow *flow, FunctionWork *work) {
  *flow = (Flow){.work = work, .effort = EFFORT_AT_LEAST + EFFORT_PER_STATEMENT * work->body.count};
  flow->arena.on_exhausted = work->arena->on_exhausted;
  Block **labelled = find_blocks(flow);
  for (size_t i = 0; i < flow->blocks.count; i++) add_edges(flow, labelled, i);
  find_order(flow);
  if (!find_dominators(flow)) return false;
  number_tree(flow);
  return find_frontiers(flow) && number_values(flow);
}

void flow_close(Flow *flow) { arena_free(&flow->arena); }

// Returns the edge by which a loop goes back to this header, or NULL if there is none or more than
// one.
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

static void add_to_loop(Flow *flow, Loop *loop, Block *block) {
  if (!block->rank || loop_holds(loop, block)) return;
  block->loop_header = loop->header;
  loop->size += block->end - block->first;
  vec_push(&flow->arena, &loop->blocks, block);
}

bool loop_find(Flow *flow, Block *header, size_t limit, Loop *loop) {
  *loop = (Loop){.header = header, .back = only_back_edge(header)};
  if (!loop->back) return false;
  add_to_loop(flow, loop, header);
  add_to_loop(flow, loop, loop->back->from);
  for (size_t i = 0; i < loop->blocks.count; i++) {
    const Block *block = loop->blocks.items[i];
    if (loop->size > limit || !flow_spend(flow, block->in.count + block->end - block->first))
      return false;
    if (block != header)
      vec_each(edge, &block->in) add_to_loop(flow, loop, (*edge)->from);
  }
  vec_sort(&loop->blocks, compare_ranks);
  return true;
}
