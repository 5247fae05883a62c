#include "optimize/symbolic.h"

#include "base/digest.h"
#include "optimize/facts.h"

// How far back the making of a value from outside the blocks is followed.
enum { DEPTH_LIMIT = 12 };

// How a result came about, on the way to being an unknown. That has `varies` as its lowest bit.
typedef struct Recipe {
  Digest digest;
  bool varies;
} Recipe;

static Recipe recipe_of(const char *name) {
  return (Recipe){.digest = digest_of(span_of_text(name))};
}

static void add_pair(Recipe *recipe, uint64_t a, uint64_t b) {
  digest_add_digest(&recipe->digest, (Digest){a, b});
}

static void add_sum(Recipe *recipe, Sum sum) {
  add_pair(recipe, sum.count, sum.constant);
  for (size_t i = 0; i < sum.count; i++)
    add_pair(recipe, sum.terms[i].unknown, sum.terms[i].factor);
  recipe->varies |= sum_varies(&sum);
}

static Sum result_of(Recipe recipe, uint64_t number) {
  add_pair(&recipe, number, 0);
  return unknown_sum(recipe.digest.low >> 2 << 1 | recipe.varies);
}

static Sum opaque(const char *name, Sum a, Sum b, uint64_t number) {
  Recipe recipe = recipe_of(name);
  add_sum(&recipe, a);
  add_sum(&recipe, b);
  return result_of(recipe, number);
}

Sum named_unknown(const char *name, uint64_t number, bool varies) {
  return result_of((Recipe){recipe_of(name).digest, varies}, number);
}

bool sum_varies(const Sum *sum) {
  for (size_t i = 0; i < sum->count; i++)
    if (sum->terms[i].unknown & 1) return true;
  return false;
}

bool sums_equal(const Sum *a, const Sum *b) {
  return a->constant == b->constant && same_unknowns(a, b);
}

Sum sum_plus(Sum a, Sum b, int64_t factor, unsigned bits) {
  if (accumulate(&a, &b, (uint64_t)factor, bits)) return a;
  return opaque(bits == 32 ? "+ 32" : "+ 64", a, b, (uint64_t)factor);
}

Sum sum_scaled(Sum a, int64_t factor, unsigned bits) { return sum_plus((Sum){0}, a, factor, bits); }

Sum sum_times(Sum a, Sum b, unsigned bits) {
  Sum product = sum_scaled(a, (int64_t)b.constant, bits);
  for (const Term *right = b.terms; right < b.terms + b.count; right++) {
    product =
        sum_plus(product, unknown_sum(right->unknown), (int64_t)(a.constant * right->factor), bits);
    for (const Term *left = a.terms; left < a.terms + a.count; left++) {
      Sum x = unknown_sum(left->unknown), y = unknown_sum(right->unknown);
      Sum both = left->unknown < right->unknown ? opaque("*", x, y, 0) : opaque("*", y, x, 0);
      product = sum_plus(product, both, (int64_t)(left->factor * right->factor), bits);
    }
  }
  return product;
}

Sum sum_quotient(Sum a, uint64_t power_of_two, unsigned bits) {
  return opaque("/", a, (Sum){.constant = power_of_two}, bits);
}

// From 32 bits to 64.
static Sum widened(const Symbolic *run, Sum sum, PtxType type) {
  if (!sum.count) return (Sum){.constant = extend(sum.constant, type)};
  for (const Interval *interval = run->intervals;
       interval < run->intervals + countof(run->intervals); interval++) {
    uint64_t offset = low_bits(sum.constant - interval->base.constant, 32);
    if (same_unknowns(&sum, &interval->base) && offset <= interval->length &&
        (run->signed_count || !ptx_type_is_signed(type)))
      return sum_plus(interval->base, (Sum){.constant = offset}, 1, 64);
  }
  return opaque("widened", sum, (Sum){0}, ptx_type_is_signed(type));
}

static bool is_power_of_two(uint64_t number) { return number && !(number & (number - 1)); }

// Masks that keep the remainder of a division by a power of two, or drop it.
static bool masked(const Symbolic *run, Sum a, uint64_t mask, unsigned bits, Sum *sum) {
  if (run->signed_count && bits == 32 && sums_equal(&a, run->signed_count) && mask >> 30 == 1)
    mask |= 1U << 31;
  uint64_t below = low_bits(-mask, bits), above = mask + 1;
  if (is_power_of_two(below))
    *sum = sum_scaled(sum_quotient(a, below, bits), (int64_t)below, bits);
  else if (is_power_of_two(above))
    *sum = sum_plus(a, sum_quotient(a, above, bits), (int64_t)-above, bits);
  return is_power_of_two(below) || is_power_of_two(above);
}

static bool arithmetic(const Symbolic *run, const PtxOpcode *opcode, Sum *in, Sum *sum) {
  unsigned bits = ptx_type_bits(opcode->type) << opcode->is_wide;
  for (size_t i = 0; opcode->is_wide && i < 2; i++) in[i] = widened(run, in[i], opcode->type);
  switch (opcode->operation) {
  case PTX_CVT:
    *sum = ptx_type_bits(opcode->source_type) < bits ? widened(run, in[0], opcode->source_type)
                                                     : sum_scaled(in[0], 1, bits);
    return true;
  case PTX_MOV:
  case PTX_ADD:
    *sum = sum_plus(in[0], in[1], 1, bits);
    return true;
  case PTX_SUB:
    *sum = sum_plus(in[0], in[1], -1, bits);
    return true;
  case PTX_NEG:
    *sum = sum_scaled(in[0], -1, bits);
    return true;
  case PTX_MUL:
  case PTX_MAD:
    *sum = sum_plus(sum_times(in[0], in[1], bits), in[2], 1, bits);
    return true;
  case PTX_SHL:
    if (in[1].count || in[1].constant >= bits) return false;
    *sum = sum_scaled(in[0], (int64_t)((uint64_t)1 << in[1].constant), bits);
    return true;
  case PTX_AND:
    return !in[1].count && masked(run, in[0], in[1].constant, bits, sum);
  default:
    return false;
  }
}

static bool is_word(PtxType type) { return ptx_type_is_integer(type) && ptx_type_bits(type) >= 32; }

static bool is_bare(const PtxOperand *operand) {
  return !operand->group && !operand->sign && !operand->text &&
         (!operand->symbol || (ptx_is_register(operand) && !operand->value));
}

static Sum bare_sum(Symbolic *run, size_t at, size_t index, unsigned bits) {
  const PtxOperand *operand = &run->flow->work->body.items[at].operands[index];
  if (!operand->symbol) return (Sum){.constant = low_bits((uint64_t)operand->value, bits)};
  return symbolic_value(run, run->flow->traffic[at][index].read);
}

// False unless it copies a register, or is arithmetic on words that gives a Sum.
static bool run_arithmetic(Symbolic *run, size_t at) {
  const PtxStatement *statement = &run->flow->work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  unsigned bits = ptx_type_bits(opcode->type) << opcode->is_wide;
  ptx_each_operand(operand, statement) {
    if (!is_bare(operand)) return false;
  }
  Sum in[3] = {0}, sum;
  if (opcode->operation == PTX_MOV && statement->operands[1].symbol) {
    sum = bare_sum(run, at, 1, bits);
  } else {
    if (opcode->is_unusual || !is_word(opcode->type) || bits > 64 || statement->count > 4 ||
        (opcode->operation == PTX_CVT && !is_word(opcode->source_type)) ||
        ptx_type_bits(statement->operands[0].symbol->type) != bits)
      return false;
    for (size_t i = 1; i < statement->count; i++)
      in[i - 1] = bare_sum(
          run, at, i,
          i == 3 ? bits : ptx_type_bits(opcode->source_type ? opcode->source_type : opcode->type));
    if (!arithmetic(run, opcode, in, &sum)) return false;
  }
  symbolic_set(run, run->flow->traffic[at][0].written, sum);
  return true;
}

// Its results depend on its operands alone, and it does nothing else.
static bool is_pure(const Flow *flow, const PtxStatement *statement) {
  if (ptx_guard(statement)) return false;
  if (ptx_is(statement, PTX_LD)) {
    const PtxSymbol *base = access_address(statement)->symbol;
    return base && base->is_formal && flow->work->function->is_kernel;
  }
  ptx_each_operand(operand, statement) {
    const PtxSymbol *symbol = operand->symbol;
    if (symbol && symbol->kind == PTX_UNDECLARED && !is_thread_index(symbol)) return false;
  }
  return statement->opcode->operation >= PTX_COMPUTE;
}

static bool is_passed(const PtxSymbol *symbol) {
  return symbol->space == PTX_PARAM && symbol->is_inner && !symbol->is_formal;
}

// Each copy of a call has parameter variables of its own. PTX has their stores right before it, and
// their loads right after, so one is known by its place in the nearest call.
static void add_passed(Recipe *recipe, const PtxStatements *body, size_t at,
                       const PtxSymbol *symbol) {
  size_t step = ptx_is(&body->items[at], PTX_LD) ? SIZE_MAX : 1;
  while (at < body->count && !ptx_is(&body->items[at], PTX_CALL)) at += step;
  uint64_t place = (uintptr_t)symbol;
  for (size_t i = 0; at < body->count && i < body->items[at].count; i++)
    if (body->items[at].operands[i].symbol == symbol) place = i;
  add_pair(recipe, place, symbol->declaration->size << 16 | symbol->declaration->alignment);
}

// And labels of its own. One is known by how many lie between the jump and it.
static void add_label(Recipe *recipe, const Flow *flow, size_t at, const PtxSymbol *label) {
  size_t passed = 0;
  for (; at < flow->blocks.items[label->index]->first; at++)
    passed += flow->work->body.items[at].kind == PTX_TARGET;
  add_pair(recipe, passed, 0);
}

static void add_operand(Symbolic *run, Recipe *recipe, size_t at, size_t index) {
  const PtxStatement *statement = &run->flow->work->body.items[at];
  const PtxOperand *operand = &statement->operands[index];
  const PtxSymbol *symbol = operand->symbol;
  unsigned bits = ptx_is_register(operand) ? ptx_type_bits(symbol->type) : 0;
  bool is_offset = bits >= 32 && bits <= 64 && operand->group == PTX_ADDRESS;
  add_pair(recipe, is_offset ? 0 : (uint64_t)operand->value,
           (uint64_t)(symbol ? symbol->kind + 1 : 0) << 32 | bits << 24 | operand->position << 16 |
               operand->group << 8 | (uint8_t)operand->sign);
  if (operand->text) digest_add_text(&recipe->digest, operand->text);
  if (!symbol) return;
  if (bits) {
    Sum sum = symbolic_value(run, run->flow->traffic[at][index].read);
    add_sum(recipe, is_offset ? sum_plus(sum, (Sum){.constant = 1}, operand->value, bits) : sum);
  } else if (symbol->kind == PTX_UNDECLARED) {
    digest_add_text(&recipe->digest, symbol->name);
  } else if (ptx_is(statement, PTX_BRA)) {
    add_label(recipe, run->flow, at, symbol);
  } else if (is_passed(symbol)) {
    add_passed(recipe, &run->flow->work->body, at, symbol);
  } else {
    add_pair(recipe, (uintptr_t)symbol, 0);
  }
}

static void add_to_history(Symbolic *run, Recipe *recipe) {
  add_pair(recipe, run->history, 0);
  recipe->varies = true;
  run->history = recipe->digest.low;
}

static void run_instruction(Symbolic *run, size_t at) {
  const PtxStatement *statement = &run->flow->work->body.items[at];
  const Traffic *traffic = run->flow->traffic[at];
  bool pure = is_pure(run->flow, statement);
  if (pure && run_arithmetic(run, at)) return;
  Recipe recipe = recipe_of(statement->opcode->text);
  for (size_t i = 0; i < statement->count; i++) add_operand(run, &recipe, at, i);
  if (!pure) add_to_history(run, &recipe);
  for (size_t i = 0; i < statement->count; i++)
    if (traffic[i].written) symbolic_set(run, traffic[i].written, result_of(recipe, i));
}

Symbolic symbolic_open(Flow *flow) {
  return (Symbolic){flow, .values = arena_array(&flow->arena, Sum *, flow->origins.count)};
}

void symbolic_set(Symbolic *run, Value value, Sum sum) {
  if (!run->values[value]) run->values[value] = arena_new(&run->flow->arena, Sum);
  *run->values[value] = sum;
}

Sum symbolic_value(Symbolic *run, Value value) {
  if (run->values[value]) return *run->values[value];
  const Flow *flow = run->flow;
  const Origin *origin = &flow->origins.items[value];
  if (value && !origin->phi && run->depth < DEPTH_LIMIT &&
      is_pure(flow, &flow->work->body.items[origin->statement])) {
    run->depth++;
    run_instruction(run, origin->statement);
    run->depth--;
  } else {
    symbolic_set(run, value, named_unknown("value", value, false));
  }
  return *run->values[value];
}

void symbolic_run(Symbolic *run, const Block *block) {
  for (size_t at = block->first; at < block->end; at++) {
    const PtxStatement *statement = &run->flow->work->body.items[at];
    if (statement->kind == PTX_INSTRUCTION && !ptx_is(statement, PTX_BRA)) run_instruction(run, at);
  }
}

void symbolic_enter(Symbolic *run, const Edge *edge) {
  vec_each(phi, &edge->to->phis)
    symbolic_set(run, (*phi)->result, symbolic_value(run, (*phi)->inputs[edge->index]));
}

// The history holds the jumps and labels so far, and so stands for which edge is taken.
static void join(Symbolic *run, const Block *block) {
  Recipe label = recipe_of("label");
  add_to_history(run, &label);
  vec_each(phi, &block->phis) {
    Recipe choice = label;
    vec_each(edge, &block->in) add_sum(&choice, symbolic_value(run, (*phi)->inputs[edge_at]));
    symbolic_set(run, (*phi)->result, result_of(choice, 0));
  }
}

void symbolic_run_row(Symbolic *run, Block *const *first, Block *const *last) {
  for (Block *const *each = first; each <= last; each++) {
    const Block *block = *each;
    const PtxStatement *exit = block_exit(run->flow, block);
    if (each != first && run->flow->work->body.items[block->first].kind == PTX_TARGET)
      join(run, block);
    symbolic_run(run, block);
    if (each != last && exit && ptx_is(exit, PTX_BRA)) run_instruction(run, block->end - 1);
  }
}

// The statement that makes the value by this operation on two words, or NULL.
static const PtxStatement *maker(const Flow *flow, Value value, PtxOperation operation) {
  if (!value || flow->origins.items[value].phi) return NULL;
  const PtxStatement *statement = &flow->work->body.items[flow->origins.items[value].statement];
  bool fits = ptx_is(statement, operation) && !statement->opcode->is_unusual &&
              is_word(statement->opcode->type) && statement->count == 3 &&
              is_bare(&statement->operands[1]) && is_bare(&statement->operands[2]);
  return fits ? statement : NULL;
}

static Condition condition_at(Symbolic *run, const PtxStatement *statement, unsigned outcomes) {
  size_t at = (size_t)(statement - run->flow->work->body.items);
  unsigned bits = ptx_type_bits(statement->opcode->type);
  return (Condition){bare_sum(run, at, 1, bits), bare_sum(run, at, 2, bits),
                     statement->opcode->type, outcomes, at};
}

bool symbolic_condition(Symbolic *run, const Edge *edge, Condition *condition) {
  const Flow *flow = run->flow;
  const PtxStatement *exit = block_exit(flow, edge->from);
  const PtxOperand *guard = exit && ptx_is(exit, PTX_BRA) ? ptx_guard(exit) : NULL;
  if (!guard) return false;
  const PtxStatement *test =
      maker(flow, flow->traffic[edge->from->end - 1][exit->count - 1].read, PTX_SETP);
  if (!test) return false;
  *condition = condition_at(run, test, test->opcode->comparison);
  if (edge->is_jump != !guard->sign) condition->outcomes ^= PTX_LESS | PTX_EQUAL | PTX_GREATER;
  return true;
}

bool symbolic_maximum(Symbolic *run, Value value, Condition *condition) {
  const PtxStatement *maximum = maker(run->flow, value, PTX_MAX);
  if (!maximum) return false;
  *condition = condition_at(run, maximum, PTX_EQUAL | PTX_GREATER);
  condition->left = symbolic_value(run, value);
  return true;
}
