// The pass `unroll`. A loop over an array keeps the array in memory, even when inlining has made
// the loop's length known. A loop over a constant table keeps its loads.
//
// This pass makes a *trial* of such a loop: it runs the loop on facts to count its trips. It then
// puts that many copies of the body in front of the loop. Copies are right whatever their number,
// and `simplify` later finds that the loop itself is never reached.
#include "optimize/private.h"

enum {
  TRIP_LIMIT = 128,
  UNROLLED_LIMIT = 6000, // The most statements of an unrolled loop
  ARRAY_LIMIT = 1024,    // Bytes. A larger array would not stay in registers
  SHORT_TRIPS = 3,       // The most trips left over when the compiler has unrolled a loop by four
  SHORT_LIMIT = 200,
};

typedef struct LoopToUnroll {
  Loop shape;
  size_t trips;
  bool indexes_array;
} LoopToUnroll;

typedef struct Unroller {
  Flow flow;
  const Fact *facts;
  Fact *trial;           // By value: its fact on the current trip of the trial
  LoopToUnroll **chosen; // By a block's rank: the loop to unroll that holds it, or NULL
  PtxSymbol **labels;    // By a block's rank: its label in the copy that is being made
} Unroller;

// A block with a call cannot be copied, since a parameter variable belongs to one call. Nor can one
// that defines a table of branches or a prototype.
static bool can_copy(const Flow *flow, const Block *block) {
  for (size_t at = block->first; at < block->end; at++) {
    const PtxStatement *statement = &flow->work->body.items[at];
    if (RULE_IF("unrolled-call", ptx_is(statement, PTX_CALL)) || statement->kind == PTX_TABLE ||
        statement->kind == PTX_PROTOTYPE)
      return false;
  }
  return true;
}

// Returns true if the loop really repeats, can be copied, and holds no loop that has already been
// chosen.
static bool is_free(const Unroller *unroller, const Loop *loop) {
  vec_each(block, &loop->blocks) {
    if (unroller->chosen[(*block)->rank] || !can_copy(&unroller->flow, *block)) return false;
  }
  return loop->back->is_live;
}

static Fact trial_phi(const Unroller *unroller, const Loop *loop, const Phi *phi, bool is_first) {
  if (phi->block == loop->header && !is_first)
    return unroller->trial[phi->inputs[loop->back->index]];
  Fact fact = {0};
  vec_each(edge, &phi->block->in) {
    if (*edge == loop->back || !(*edge)->is_live) continue;
    if ((*edge)->from->rank >= phi->block->rank)
      return unroller->facts[phi->result]; // An inner loop's phi, which the trial does not follow
    fact = fact_meet(fact, unroller->trial[phi->inputs[edge_at]]);
  }
  return fact;
}

static void run_phis(Unroller *unroller, const Loop *loop, const Block *block, bool is_first) {
  Fact *results = arena_array(&unroller->flow.arena, Fact, block->phis.count);
  vec_each(phi, &block->phis) results[phi_at] = trial_phi(unroller, loop, *phi, is_first);
  vec_each(phi, &block->phis) unroller->trial[(*phi)->result] = results[phi_at];
}

static void run_statement(Unroller *unroller, LoopToUnroll *loop, size_t at) {
  const Flow *flow = &unroller->flow;
  const PtxStatement *statement = &flow->work->body.items[at];
  const PtxOperand *address = access_address(statement);
  if (address && operand_fact(flow, unroller->facts, at, address).kind != FACT_ADDRESS) {
    Fact fact = operand_fact(flow, unroller->trial, at, address);
    loop->indexes_array |= fact.kind == FACT_ADDRESS &&
                           (symbol_is_slot(fact.symbol) || symbol_is_table(fact.symbol)) &&
                           fact.symbol->declaration->size <= ARRAY_LIMIT;
  }
  const OperandValues *values = flow->values[at];
  for (size_t i = 0; values && i < statement->count; i++)
    if (values[i].written)
      unroller->trial[values[i].written] = written_fact(flow, unroller->trial, at, i);
}

// Returns whether this trip leaves the loop from this block. The answer is known only for a block
// that every trip passes through.
static Truth leaves(const Unroller *unroller, const Loop *loop, const Block *block) {
  if (block->out.count != 2 || !dominates(block, loop->back->from)) return TRUTH_UNKNOWN;
  bool jump_stays = loop_holds(loop, block->out.items[0]->to),
       fall_stays = loop_holds(loop, block->out.items[1]->to);
  Truth jumps = guard_truth(&unroller->flow, unroller->trial, block->end - 1);
  if (jump_stays == fall_stays || !jumps) return TRUTH_UNKNOWN;
  return (jumps == TRUTH_TRUE) == jump_stays ? TRUTH_FALSE : TRUTH_TRUE;
}

// Runs one trip of the trial, and returns whether the loop ends with it.
static Truth run_trip(Unroller *unroller, LoopToUnroll *loop) {
  Truth ends = TRUTH_UNKNOWN;
  vec_each(each, &loop->shape.blocks) {
    const Block *block = *each;
    if (!block->is_live) continue;
    if (!flow_spend(&unroller->flow, 1 + block->end - block->first + 4 * block->phis.count))
      return TRUTH_UNKNOWN;
    run_phis(unroller, &loop->shape, block, loop->trips == 1);
    for (size_t at = block->first; at < block->end; at++) run_statement(unroller, loop, at);
    Truth truth = leaves(unroller, &loop->shape, block);
    if (truth > ends) ends = truth;
  }
  return ends;
}

static void forget_trial(Unroller *unroller, const Block *block) {
  const Flow *flow = &unroller->flow;
  vec_each(phi, &block->phis) unroller->trial[(*phi)->result] = unroller->facts[(*phi)->result];
  for (size_t at = block->first; at < block->end; at++) {
    const OperandValues *values = flow->values[at];
    for (size_t i = 0; values && i < flow->work->body.items[at].count; i++)
      unroller->trial[values[i].written] = unroller->facts[values[i].written];
  }
}

// Returns the most trips for which a loop is unrolled. The compiler marks with "nounroll" both a
// loop that it was asked to keep, and one that does the trips left over from its own unrolling.
// Only the second kind, which is short, is to be unrolled.
static size_t trip_limit(const Flow *flow, const Block *header) {
  for (size_t at = header->first; at < header->end; at++)
    if (RULE_IF("nounroll", flow->work->body.items[at].kind == PTX_PRAGMA)) return SHORT_TRIPS;
  return TRIP_LIMIT;
}

static bool is_worth_unrolling(Unroller *unroller, LoopToUnroll *loop) {
  size_t limit = trip_limit(&unroller->flow, loop->shape.header);
  Truth ends = TRUTH_FALSE;
  while (ends == TRUTH_FALSE && ++loop->trips <= limit &&
         loop->trips * loop->shape.size <= UNROLLED_LIMIT)
    ends = run_trip(unroller, loop);
  vec_each(block, &loop->shape.blocks) forget_trial(unroller, *block);
  return ends == TRUTH_TRUE &&
         (loop->indexes_array ||
          (loop->trips <= SHORT_TRIPS && loop->trips * loop->shape.size <= SHORT_LIMIT));
}

// Chooses the loops to unroll, inner ones first, and returns true if there is one. A loop around a
// chosen one has its turn in a later round.
static bool choose_loops(Unroller *unroller, size_t limit) {
  Flow *flow = &unroller->flow;
  size_t size = flow->work->body.count;
  for (size_t i = flow->order.count; i--;) {
    LoopToUnroll loop = {0};
    if (!loop_find(flow, flow->order.items[i], UNROLLED_LIMIT, &loop.shape) ||
        !is_free(unroller, &loop.shape) || !is_worth_unrolling(unroller, &loop) ||
        size + loop.trips * loop.shape.size > limit)
      continue;
    size += loop.trips * loop.shape.size;
    LoopToUnroll *kept = arena_copy(&flow->arena, &loop, sizeof loop);
    vec_each(block, &loop.shape.blocks) unroller->chosen[(*block)->rank] = kept;
    flow->work->result->unrolled++;
  }
  return size > flow->work->body.count;
}

static void copy_block(Unroller *unroller, Builder *builder, const Block *block,
                       bool keeps_pragmas) {
  FunctionWork *work = builder->work;
  for (size_t at = block->first; at < block->end; at++) {
    const PtxStatement *statement = &work->body.items[at];
    if (statement->kind == PTX_TARGET || (statement->kind == PTX_PRAGMA && !keeps_pragmas))
      continue;
    builder_add(builder, statement_copy(work->arena, statement));
    if (ptx_is(statement, PTX_BRA))
      vec_last(&builder->body)->operands[0].symbol =
          unroller->labels[block->out.items[0]->to->rank];
  }
  const Edge *last = block->out.count ? *vec_last(&block->out) : NULL;
  if (last && !last->is_jump) emit_jump(builder, unroller->labels[last->to->rank]);
}

static void copy_loop(Unroller *unroller, Builder *builder, const LoopToUnroll *loop) {
  PtxSymbol **header = &unroller->labels[loop->shape.header->rank], *entry = *header;
  for (size_t trip = 0; trip <= loop->trips; trip++) {
    builder_add_label(builder, *header);
    vec_each(block, &loop->shape.blocks) {
      if (*block != loop->shape.header || trip < loop->trips)
        unroller->labels[(*block)->rank] = new_label(builder->work);
    }
    vec_each(block, &loop->shape.blocks) {
      if (*block != loop->shape.header)
        builder_add_label(builder, unroller->labels[(*block)->rank]);
      copy_block(unroller, builder, *block, trip == loop->trips);
    }
  }
  *header = entry;
}

// Writes the new body. Every block gets a label and ends in a jump, so that it may lie anywhere.
static void rebuild(Unroller *unroller) {
  Flow *flow = &unroller->flow;
  Builder builder = builder_open(flow->work);
  unroller->labels = arena_array(&flow->arena, PtxSymbol *, flow->order.count + 1);
  vec_each(each, &flow->order) {
    const Block *block = *each;
    const PtxStatement *first =
        block->first < block->end ? &flow->work->body.items[block->first] : NULL;
    unroller->labels[block->rank] =
        first && first->kind == PTX_TARGET ? first->operands[0].symbol : new_label(flow->work);
  }
  vec_each(each, &flow->blocks) {
    const Block *block = *each;
    const LoopToUnroll *loop = unroller->chosen[block->rank];
    if (loop && loop->shape.header == block) copy_loop(unroller, &builder, loop);
    if (loop || !block->rank) continue;
    builder_add_label(&builder, unroller->labels[block->rank]);
    copy_block(unroller, &builder, block, true);
  }
  flow->work->body = builder.body;
}

bool unroll_loops(FunctionWork *work, size_t limit) {
  Unroller unroller = {0};
  Flow *flow = &unroller.flow;
  bool found = flow_open(flow, work) && (unroller.facts = find_facts(flow));
  if (found) {
    unroller.trial = arena_copy(&flow->arena, unroller.facts, flow->origins.count * sizeof(Fact));
    unroller.chosen = arena_array(&flow->arena, LoopToUnroll *, flow->order.count + 1);
    found = choose_loops(&unroller, limit);
  }
  if (found) rebuild(&unroller);
  flow_close(flow);
  if (found) tidy_labels(work);
  return found;
}
