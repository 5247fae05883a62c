#include "optimize/reroll.h"

#include "optimize/remainder.h"

// In instructions, with those of the callees. nvcc itself unrolls no body of over about 40, and
// about half of a callee's go when it is inlined.
enum { LARGE_BODY = 100, RING_LIMIT = 4000 };

static const Edge *fall_of(const Block *block) {
  return block->out.count == 2 && !block->out.items[1]->is_jump ? block->out.items[1] : NULL;
}

// Passes the blocks that have one way in and one way out.
static const Edge *skip_straight(Flow *flow, const Edge *edge) {
  while (edge->to->in.count == 1 && edge->to->out.count == 1 && flow_spend(flow, 1))
    edge = edge->to->out.items[0];
  return edge;
}

static bool lies_between(const Block *block, const Block *first, const Block *last) {
  return first->first <= block->first && block->first <= last->first;
}

// Whether the block is reached only from the ring, and leads only to its later blocks.
static bool leads_forward(const Ring *ring, const Block *block) {
  vec_each(edge, &block->in) {
    if (block != *ring->first && !lies_between((*edge)->from, *ring->first, *ring->last))
      return false;
  }
  vec_each(edge, &block->out) {
    if (block != *ring->last &&
        ((*edge)->to == block || !lies_between((*edge)->to, block, *ring->last)))
      return false;
  }
  return true;
}

static bool find_ring(Flow *flow, const Edge *from, Ring *ring) {
  const Edge *entry = skip_straight(flow, from);
  const Block *head = entry->to;
  if (entry->is_jump || head->in.count != 2) return false;
  const Edge *back = head->in.items[!entry->index];
  if (back->from->first < head->first || back->from->end - head->first > RING_LIMIT ||
      !fall_of(back->from))
    return false;
  Block **first =
      &flow->blocks.items[flow->work->body.items[head->first].operands[0].symbol->index];
  *ring = (Ring){first, first, entry, back, fall_of(back->from)};
  while (*ring->last != back->from) ring->last++;
  for (Block **block = first; block <= ring->last; block++)
    if (!(*block)->rank || !leads_forward(ring, *block)) return false;
  return flow_spend(flow, back->from->end - head->first);
}

static bool find_unrolled(Flow *flow, const Block *block, Unrolled *loop) {
  if (!fall_of(block)) return false;
  loop->skip = block->out.items[0];
  const Block *middle = loop->skip->to;
  if (middle->in.count != 2 || !fall_of(middle)) return false;
  loop->leave = middle->out.items[0];
  return find_ring(flow, fall_of(block), &loop->main) &&
         skip_straight(flow, loop->main.exit)->to == middle &&
         find_ring(flow, fall_of(middle), &loop->remainder) &&
         skip_straight(flow, loop->remainder.exit)->to == loop->leave->to;
}

// In a test of this pass, any loop is worth it.
static bool grows_large(const Inliner *inliner, const Work *work, const Ring *ring) {
  if (work->ptx->only_passes) return true;
  size_t first = (*ring->first)->first, count = (*ring->last)->end - first, inlined = 0;
  const PtxStatements body = {work->body.items + first, count, count};
  vec_each(statement, &body) {
    const PtxFunction *callee = direct_callee(statement);
    if (callee && can_inline(inliner, callee)) inlined += body_weight(&callee->body);
  }
  return inlined && inlined + body_weight(&body) >= LARGE_BODY;
}

typedef struct Choice {
  Unrolled loop;
  Rolling rolling;
  PtxSymbol *done; // The count, less `left`
} Choice;

typedef VEC(Choice) Choices;

// Adds what comes ahead of the statement at `at`, and changes that.
static void apply(Builder *builder, const Choice *choice, size_t at, PtxStatement *statement) {
  Work *work = builder->work;
  PtxOperand counter = operand_of(choice->rolling.counter), done = operand_of(choice->done);
  unsigned bits = ptx_type_bits(choice->done->type);
  if (at == choice->rolling.mask)
    emit(builder, statement->opcode, done, statement->operands[1],
         number_operand(~statement->operands[2].value));
  if (at == (*choice->loop.remainder.first)->first)
    emit(builder, opcode_named(work, "%s.s%u", choice->rolling.counts_up ? "sub" : "add", bits),
         counter, counter, done);
  if (at == choice->loop.skip->from->end - 1) statement->count--; // Its guard
  if (at == choice->loop.leave->from->end - 1) statement->kind = PTX_NOTHING;
}

static Choices choose(const Inliner *inliner, Flow *flow) {
  const Readers *readers = NULL;
  Choices choices = {0};
  vec_each(block, &flow->order) {
    Choice choice = {0};
    if (!find_unrolled(flow, *block, &choice.loop) ||
        !grows_large(inliner, flow->work, &choice.loop.remainder))
      continue;
    if (!readers) readers = find_readers(flow);
    if (!remainder_can_do_all(flow, readers, &choice.loop, &choice.rolling)) continue;
    choice.done =
        new_register(flow->work, ptx_bits_type(ptx_type_bits(choice.rolling.counter->type)));
    vec_push(&flow->arena, &choices, choice);
  }
  return choices;
}

bool reroll_loops(const Inliner *inliner, Work *work) {
  Flow flow;
  Choices choices = flow_open(&flow, work) ? choose(inliner, &flow) : (Choices){0};
  if (choices.count) {
    Builder builder = builder_open(work);
    vec_each(statement, &work->body) {
      vec_each(choice, &choices) apply(&builder, choice, statement_at, statement);
      builder_add(&builder, *statement);
    }
    work->body = builder.body;
    work->result->rerolled += choices.count;
  }
  flow_close(&flow);
  return choices.count;
}
