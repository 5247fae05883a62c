// The pass `invariants`. ptxas moves simple arithmetic out of loops, but not divisions and roots,
// which it expands into branches. This pass moves those, together with what they are computed from.
// No such instruction can fault, so it does not matter whether the loop would have reached it.
#include "optimize/private.h"

enum { LOOP_LIMIT = 20000 };

// What a statement is to its loop. It is WANTED if it is invariant, and is also costly or needed by
// a costly one.
typedef enum Invariance { VARIES, INVARIANT, WANTED } Invariance;

typedef struct Mover {
  Flow flow;
  Block **homes;   // By statement: the block that it now belongs to
  uint8_t *states; // By statement: its Invariance in the current loop
  Builder *moved;  // By a block's rank: the statements that have moved to its end
} Mover;

// Returns true if the statement has no side effect, and its result depends on its operands alone.
static bool is_pure(const Flow *flow, const PtxStatement *statement) {
  if (statement->kind != PTX_INSTRUCTION || ptx_guard(statement)) return false;
  if (!ptx_is(statement, PTX_LD))
    return RULE_NEEDS("pure-invariant", statement->opcode->operation >= PTX_COMPUTE);
  const PtxSymbol *base = access_address(statement)->symbol;
  return base &&
         RULE_NEEDS("constant-load", base->space == PTX_CONST ||
                                         (base->is_formal && flow->work->function->is_kernel));
}

static bool is_invariant(const Mover *mover, const Loop *loop, size_t at) {
  const Flow *flow = &mover->flow;
  const PtxStatement *statement = &flow->work->body.items[at];
  if (!is_pure(flow, statement)) return false;
  for (size_t i = 0; i < statement->count; i++) {
    const PtxSymbol *symbol = statement->operands[i].symbol;
    if (symbol && symbol->kind == PTX_UNDECLARED &&
        RULE_IF("varying-special", !is_thread_index(symbol)))
      return false;
    if (!ptx_is_register(&statement->operands[i])) continue;
    if (RULE_IF("unstable-invariant", !flow->is_stable[symbol->index])) return false;
    size_t source = flow->origins.items[flow->values[at][i].read].statement;
    if (flow->values[at][i].read && loop_holds(loop, mover->homes[source]) &&
        RULE_IF("varying-input", !mover->states[source]))
      return false;
  }
  return true;
}

// Marks the block's costly invariants and their inputs as WANTED. It goes backwards, so that a
// statement is reached after those that use it.
static void want_inputs(Mover *mover, const Loop *loop, const Block *block) {
  const Flow *flow = &mover->flow;
  for (size_t at = block->end; at-- > block->first;) {
    const PtxStatement *statement = &flow->work->body.items[at];
    if (mover->states[at] && is_costly(statement)) mover->states[at] = WANTED;
    for (size_t i = 0; mover->states[at] == WANTED && i < statement->count; i++) {
      Value value = flow->values[at][i].read;
      size_t source = flow->origins.items[value].statement;
      if (value && loop_holds(loop, mover->homes[source])) mover->states[source] = WANTED;
    }
  }
}

static void move_out(Mover *mover, const Loop *loop) {
  FunctionWork *work = mover->flow.work;
  Block *before = loop->header->dominator;
  const PtxStatement *exit = block_exit(&mover->flow, before);
  if (exit && ptx_is(exit, PTX_BRX)) return;
  vec_each(block, &loop->blocks) {
    for (size_t at = (*block)->first; at < (*block)->end; at++)
      mover->states[at] = is_invariant(mover, loop, at) ? INVARIANT : VARIES;
  }
  for (size_t i = loop->blocks.count; i--;) want_inputs(mover, loop, loop->blocks.items[i]);
  mover->moved[before->rank].work = work;
  vec_each(block, &loop->blocks) {
    for (size_t at = (*block)->first; at < (*block)->end; at++) {
      if (mover->states[at] != WANTED) continue;
      builder_add(&mover->moved[before->rank], work->body.items[at]);
      work->body.items[at] = (PtxStatement){0};
      mover->homes[at] = before;
    }
  }
}

static void rebuild(const Mover *mover) {
  FunctionWork *work = mover->flow.work;
  Builder builder = builder_open(work);
  vec_each(block, &mover->flow.blocks) {
    const PtxStatement *exit = block_exit(&mover->flow, *block);
    for (size_t at = (*block)->first; at < (*block)->end - (exit != NULL); at++)
      builder_add(&builder, work->body.items[at]);
    vec_each(statement, &mover->moved[(*block)->rank].body) builder_add(&builder, *statement);
    if (exit) builder_add(&builder, *exit);
  }
  work->body = builder.body;
}

// Takes outer loops first, so that a statement moves only once, and as far out as it can.
static void move_all(Mover *mover) {
  Flow *flow = &mover->flow;
  mover->homes = arena_array(&flow->arena, Block *, flow->work->body.count);
  mover->states = arena_array(&flow->arena, uint8_t, flow->work->body.count);
  mover->moved = arena_array(&flow->arena, Builder, flow->order.count + 1);
  vec_each(block, &flow->blocks) {
    for (size_t at = (*block)->first; at < (*block)->end; at++) mover->homes[at] = *block;
  }
  vec_each(header, &flow->order) {
    Loop loop;
    if (loop_find(flow, *header, LOOP_LIMIT, &loop)) move_out(mover, &loop);
  }
  rebuild(mover);
}

bool move_invariants(FunctionWork *work) {
  bool found = false;
  vec_each(statement, &work->body) found |= is_costly(statement);
  if (!found) return false;
  Mover mover = {0};
  if (flow_open(&mover.flow, work)) move_all(&mover);
  flow_close(&mover.flow);
  return true;
}
