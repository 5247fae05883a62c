#include "optimize/linear.h"

#include "optimize/facts.h"

#include <inttypes.h>
#include <string.h>

// Their numbers come after those of the values.
static Sum named_sum(Sums *sums, const char *name) {
  Arena *arena = &sums->flow->arena;
  void **slot = map_slot(arena, &sums->named, name);
  uint64_t unknown = sums->flow->origins.count + sums->named.count;
  if (!*slot) *slot = arena_copy(arena, &unknown, sizeof unknown);
  return unknown_sum(*(uint64_t *)*slot);
}

bool same_unknowns(const Sum *a, const Sum *b) {
  return a->count == b->count && memcmp(a->terms, b->terms, a->count * sizeof(Term)) == 0;
}

bool accumulate(Sum *sum, const Sum *more, uint64_t factor, unsigned bits) {
  Sum result = {.constant = low_bits(sum->constant + factor * more->constant, bits)};
  for (size_t i = 0, j = 0; i < sum->count || j < more->count;) {
    uint64_t left = i < sum->count ? sum->terms[i].unknown : UINT64_MAX;
    uint64_t right = j < more->count ? more->terms[j].unknown : UINT64_MAX;
    Term term = {left < right ? left : right, 0};
    if (left == term.unknown) term.factor += sum->terms[i++].factor;
    if (right == term.unknown) term.factor += factor * more->terms[j++].factor;
    term.factor = low_bits(term.factor, bits);
    if (term.factor && result.count == TERM_LIMIT) return false;
    if (term.factor) result.terms[result.count++] = term;
  }
  *sum = result;
  return true;
}

static bool is_fixed(const PtxSymbol *symbol) {
  return is_thread_index(symbol) || (symbol->kind == PTX_VARIABLE && !symbol->is_inner);
}

bool operand_sum(Sums *sums, size_t at, const PtxOperand *operand, Sum *sum) {
  const Flow *flow = sums->flow;
  *sum = (Sum){0};
  if (operand->sign || (!operand->symbol && operand->text)) return false;
  if (ptx_is_register(operand)) {
    Value value = flow->traffic[at][operand - flow->work->body.items[at].operands].read;
    if (!value) return false;
    *sum = sums->by_value[value] ? *sums->by_value[value] : unknown_sum(value);
  } else if (operand->symbol) {
    if (!is_fixed(operand->symbol)) return false;
    *sum = named_sum(sums, str_format(&sums->flow->arena, "%s%s", operand->symbol->name,
                                      operand->text ? operand->text : ""));
  }
  sum->constant = low_bits(sum->constant + (uint64_t)operand->value, sums->bits);
  return true;
}

// One operation on equal inputs gives equal results, if the sums give the inputs whole.
static Sum operation_sum(Sums *sums, const char *operation, const Sum *inputs, size_t count) {
  Buffer name = {.arena = &sums->flow->arena};
  buffer_add_text(&name, operation);
  for (const Sum *input = inputs; input < inputs + count; input++) {
    buffer_format(&name, " %" PRIx64, input->constant);
    for (size_t i = 0; i < input->count; i++)
      buffer_format(&name, "+%" PRIx64 "*%" PRIx64, input->terms[i].factor,
                    input->terms[i].unknown);
  }
  return named_sum(sums, buffer_text(&name));
}

static bool add_product(Sums *sums, const PtxOpcode *opcode, const Sum *inputs, unsigned bits,
                        Sum *sum) {
  bool extends = ptx_type_bits(opcode->type) < bits;
  if (!extends && !inputs[1].count) return accumulate(sum, &inputs[0], inputs[1].constant, bits);
  if (!extends && !inputs[0].count) return accumulate(sum, &inputs[1], inputs[0].constant, bits);
  const char *name = !extends                           ? (bits == 32 ? "* 32" : "* 64")
                     : ptx_type_is_signed(opcode->type) ? "* s"
                                                        : "* u";
  Sum product = operation_sum(sums, name, inputs, 2);
  return accumulate(sum, &product, 1, bits);
}

static bool result_sum(Sums *sums, const PtxOpcode *opcode, const Sum *inputs, Sum *sum) {
  unsigned width = ptx_type_bits(opcode->type) << opcode->is_wide,
           bits = width < sums->bits ? width : sums->bits;
  switch (opcode->operation) {
  case PTX_CVT:
    if (!ptx_type_is_integer(opcode->source_type)) return false;
    if (ptx_type_bits(opcode->source_type) >= bits) return accumulate(sum, inputs, 1, bits);
    *sum = operation_sum(sums, opcode->text, inputs, 1);
    return true;
  case PTX_CVTA:
    return opcode->space == PTX_GLOBAL && accumulate(sum, inputs, 1, bits);
  case PTX_MOV:
    return accumulate(sum, inputs, 1, bits);
  case PTX_ADD:
    return accumulate(sum, inputs, 1, bits) && accumulate(sum, &inputs[1], 1, bits);
  case PTX_SUB:
    return accumulate(sum, inputs, 1, bits) && accumulate(sum, &inputs[1], UINT64_MAX, bits);
  case PTX_SHL:
    return !inputs[1].count && inputs[1].constant < bits &&
           accumulate(sum, inputs, (uint64_t)1 << inputs[1].constant, bits);
  case PTX_MUL:
    return add_product(sums, opcode, inputs, bits, sum);
  case PTX_MAD:
    return add_product(sums, opcode, inputs, bits, sum) && accumulate(sum, &inputs[2], 1, bits);
  default:
    return false;
  }
}

static void find_sum(Sums *sums, size_t at) {
  const PtxStatement *statement = &sums->flow->work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  if (statement->kind != PTX_INSTRUCTION || opcode->operation < PTX_MOV || opcode->is_unusual ||
      statement->count > 4 || !ptx_type_is_integer(opcode->type) ||
      ptx_type_bits(opcode->type) < 32 || statement->operands[0].group ||
      ptx_type_bits(statement->operands[0].symbol->type) != ptx_type_bits(opcode->type)
                                                                << opcode->is_wide)
    return;
  Sum inputs[3] = {0}, sum = {0};
  for (size_t i = 1; i < statement->count; i++)
    if (statement->operands[i].group ||
        !operand_sum(sums, at, &statement->operands[i], &inputs[i - 1]))
      return;
  if (result_sum(sums, opcode, inputs, &sum))
    sums->by_value[sums->flow->traffic[at][0].written] =
        arena_copy(&sums->flow->arena, &sum, sizeof sum);
}

Sums find_sums(Flow *flow, unsigned bits) {
  Sums sums = {flow, bits, .by_value = arena_array(&flow->arena, Sum *, flow->origins.count)};
  vec_each(block, &flow->order) {
    for (size_t at = (*block)->first; at < (*block)->end; at++) find_sum(&sums, at);
  }
  return sums;
}
