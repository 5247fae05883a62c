// Inlined copies of a function often compute the same quotient or root, and ptxas does not see
// through its own expansion of those. Equal computations get equal numbers here, and a costly one
// takes the result of an earlier one that is sure to have run.
#include "optimize/private.h"

#include <inttypes.h>

typedef struct Result {
  Value value;
  PtxSymbol *symbol;
  const Block *block;
} Result;

typedef struct Numberer {
  Flow flow;
  Value *equals; // By value: an earlier one that is equal to it, or 0
  Map results;   // By a computation's description
} Numberer;

static Value number_of(const Numberer *numberer, Value value) {
  return numberer->equals[value] ? numberer->equals[value] : value;
}

// NULL if the same instruction may give another result elsewhere.
static const char *describe(Numberer *numberer, size_t at) {
  const PtxStatement *statement = &numberer->flow.work->body.items[at];
  Buffer text = {.arena = &numberer->flow.arena};
  buffer_add_text(&text, statement->opcode->text);
  for (size_t i = 1; i < statement->count; i++) {
    const PtxOperand *operand = &statement->operands[i];
    Value value = number_of(numberer, numberer->flow.traffic[at][i].read);
    if (operand->group || operand->sign ||
        (operand->symbol && !value && !is_thread_index(operand->symbol)))
      return NULL;
    buffer_format(&text, " %" PRIu32 "%s%s+%" PRId64, value,
                  operand->symbol && !value ? operand->symbol->name : "",
                  operand->text ? operand->text : "", operand->value);
  }
  return buffer_text(&text);
}

static bool is_copy(const PtxStatement *statement) {
  const PtxOperand *source = &statement->operands[1];
  return ptx_is(statement, PTX_MOV) && statement->count == 2 && ptx_is_register(source) &&
         !source->sign && !source->value;
}

static void number_statement(Numberer *numberer, const Block *block, size_t at) {
  Flow *flow = &numberer->flow;
  PtxStatement *statement = &flow->work->body.items[at];
  Traffic *traffic = flow->traffic[at];
  if (!traffic || statement->opcode->operation < PTX_COMPUTE || ptx_guard(statement) ||
      statement->operands[0].group || !traffic[0].written)
    return;
  PtxSymbol *target = statement->operands[0].symbol;
  if (is_copy(statement))
    numberer->equals[traffic[0].written] = number_of(numberer, traffic[1].read);
  const char *description = is_copy(statement) ? NULL : describe(numberer, at);
  if (!description) return;
  const Result *known = map_get(&numberer->results, description);
  if (!known || !dominates(known->block, block) || known->symbol->type != target->type) {
    Result result = {traffic[0].written, target, block};
    map_put(&flow->arena, &numberer->results, description,
            arena_copy(&flow->arena, &result, sizeof result));
    return;
  }
  numberer->equals[traffic[0].written] = known->value;
  if (!is_costly(statement) || !flow->is_stable[known->symbol->index]) return;
  statement->opcode = opcode_named(flow->work, "mov.b%u", ptx_type_bits(target->type));
  statement->operands[1] = (PtxOperand){.symbol = known->symbol, .position = 1};
  statement->count = 2;
}

bool reuse_results(Work *work) {
  size_t count = 0;
  vec_each(statement, &work->body) count += is_costly(statement);
  if (count < 2) return false;
  Numberer numberer = {0};
  Flow *flow = &numberer.flow;
  if (flow_open(flow, work)) {
    numberer.equals = arena_array(&flow->arena, Value, flow->origins.count);
    vec_each(block, &flow->tree) {
      for (size_t at = (*block)->first; at < (*block)->end; at++)
        number_statement(&numberer, *block, at);
    }
  }
  flow_close(flow);
  return true;
}
