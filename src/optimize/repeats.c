// The pass `repeats`. Inlined copies of a function often compute the same quotient or root, and
// ptxas does not see through its own expansion of those. This pass gives equal computations equal
// numbers. A costly one then takes the result of an earlier one that is sure to have run.
#include "optimize/private.h"

#include <inttypes.h>

// The value and the register that a computation gave, and the block in which it ran.
typedef struct Computation {
  Value value;
  PtxSymbol *symbol;
  const Block *block;
} Computation;

typedef struct Numberer {
  Flow flow;
  Value *equals; // By value: an earlier value that is equal to it, or 0
  Map results;   // By a computation's description: its latest Computation
} Numberer;

static Value number_of(const Numberer *numberer, Value value) {
  return numberer->equals[value] ? numberer->equals[value] : value;
}

// Returns a text that is the same for all computations with the same result as statement `at`.
// Returns NULL if the same instruction may give another result elsewhere.
static const char *describe(Numberer *numberer, size_t at) {
  const PtxStatement *statement = &numberer->flow.work->body.items[at];
  Buffer text = {.arena = &numberer->flow.arena};
  buffer_add_text(&text, statement->opcode->text);
  for (size_t i = 1; i < statement->count; i++) {
    const PtxOperand *operand = &statement->operands[i];
    Value value = number_of(numberer, numberer->flow.values[at][i].read);
    if (operand->group || operand->sign ||
        (operand->symbol && !value && RULE_IF("changing-input", !is_thread_index(operand->symbol))))
      return NULL;
    buffer_format(&text, " %" PRIu32 "%s%s+%" PRId64, RULE("same-inputs") ? value : 0,
                  operand->symbol && !value ? operand->symbol->name : "",
                  operand->text ? operand->text : "", operand->value);
  }
  return buffer_text(&text);
}

static bool is_copy(const PtxStatement *statement) {
  const PtxOperand *source = &statement->operands[1];
  return ptx_is(statement, PTX_MOV) && ptx_arity(statement) == 2 && ptx_is_register(source) &&
         !source->sign && !source->value;
}

static void number_statement(Numberer *numberer, const Block *block, size_t at) {
  Flow *flow = &numberer->flow;
  PtxStatement *statement = &flow->work->body.items[at];
  OperandValues *values = flow->values[at];
  if (!values || statement->opcode->operation < PTX_COMPUTE ||
      RULE_IF("guarded-repeat", ptx_guard(statement)) || statement->operands[0].group ||
      !values[0].written)
    return;
  PtxSymbol *target = statement->operands[0].symbol;
  if (is_copy(statement)) numberer->equals[values[0].written] = number_of(numberer, values[1].read);
  const char *description = is_copy(statement) ? NULL : describe(numberer, at);
  if (!description) return;
  const Computation *known = map_get(&numberer->results, description);
  if (!known || RULE_IF("skipped-result", !dominates(known->block, block)) ||
      known->symbol->type != target->type) {
    Computation result = {values[0].written, target, block};
    map_put(&flow->arena, &numberer->results, description,
            arena_copy(&flow->arena, &result, sizeof result));
    return;
  }
  numberer->equals[values[0].written] = known->value;
  if (!is_costly(statement) ||
      RULE_IF("overwritten-result", !flow->is_stable[known->symbol->index]))
    return;
  statement->opcode = opcode_named(flow->work, "mov.b%u", ptx_type_bits(target->type));
  statement->operands[1] = (PtxOperand){.symbol = known->symbol, .position = 1};
  statement->count = 2;
}

bool reuse_results(FunctionWork *work) {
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
