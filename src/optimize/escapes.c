// Follows an address through one function, to tell whether anything could be stored through it. The
// `whole` room joins these answers across calls, to find the variables that never change.
#include "optimize/private.h"

enum { SWEEP_LIMIT = 16 };

// The registers and argument variables that may hold the address, or a number computed from it.
typedef struct AddressHolders {
  const PtxSymbol *source;
  bool *registers, *arguments; // Each is indexed by a symbol's index
  bool has_grown;
} AddressHolders;

// Returns true for a parameter variable in which the argument of a call is put together.
static bool is_argument(const PtxSymbol *symbol) {
  return symbol && symbol->is_inner && symbol->space == PTX_PARAM && !symbol->is_formal;
}

static bool *mark_of(const AddressHolders *holders, const PtxSymbol *symbol) {
  if (!symbol) return NULL;
  if (symbol->kind == PTX_REGISTER) return &holders->registers[symbol->index];
  return is_argument(symbol) ? &holders->arguments[symbol->index] : NULL;
}

static bool holds(const AddressHolders *holders, const PtxOperand *operand) {
  const bool *mark = mark_of(holders, operand->symbol);
  return operand->symbol == holders->source || (mark && *mark);
}

static void mark_results(AddressHolders *holders, const PtxStatement *statement) {
  ptx_each_operand(result, statement) {
    bool *mark = result->position == 0 && result->group != PTX_GUARD
                     ? mark_of(holders, result->symbol)
                     : NULL;
    holders->has_grown |= mark && !*mark;
    if (mark) *mark = true;
  }
}

// Follows one use of an operand that holds the address. Returns false if the use may store through
// the address, or let it go where it cannot be followed.
static bool follow_use(AddressHolders *holders, const PtxStatement *statement,
                       const PtxOperand *operand) {
  if (statement->kind != PTX_INSTRUCTION) return false;
  PtxOperation operation = statement->opcode->operation;
  bool is_parameter = operand->symbol->space == PTX_PARAM;
  if (operation == PTX_SETP || operand->group == PTX_GUARD) return true;
  if (operation == PTX_CALL) return is_parameter && direct_callee(statement);
  if (RULE_IF("stored-through", operation == PTX_ST && !is_argument(statement->operands->symbol)))
    return false;
  if (operation == PTX_LD ? is_parameter : operation == PTX_ST || operation >= PTX_COMPUTE) {
    if (RULE_IF("derived-address", operand->position)) mark_results(holders, statement);
    // Arithmetic on a parameter variable takes the variable's own address, which is an escape.
    return !is_parameter || operation < PTX_COMPUTE;
  }
  return operation == PTX_LD;
}

// Follows each use in the body once. Returns false if one of them is a store or an escape.
static bool sweep(AddressHolders *holders, const PtxStatements *body) {
  vec_each(statement, body) {
    if (statement->kind == PTX_DECLARATION && statement->declaration->value.count) return false;
    ptx_each_operand(operand, statement) {
      if (operand->symbol && holds(holders, operand) && !follow_use(holders, statement, operand))
        return false;
    }
  }
  return true;
}

static void add_passings(Arena *arena, const AddressHolders *holders, const PtxStatements *body,
                         PtxPassings *passings) {
  vec_each(statement, body) {
    Call call;
    for (size_t i = 0; call_operands(statement, &call) && i < call.argument_count; i++)
      if (holds(holders, &call.arguments[i]))
        vec_push(arena, passings, (PtxPassing){direct_callee(statement)->symbol->name, i});
  }
}

bool only_loads_through(Arena *arena, const PtxFunction *function, const PtxSymbol *source,
                        PtxPassings *passings) {
  const PtxStatements *body = &function->body;
  if (function_obstacle(function)) return false;
  Arena scratch = {.on_exhausted = arena->on_exhausted};
  AddressHolders holders = {
      source, arena_array(&scratch, bool, body_symbols(&scratch, body, PTX_REGISTER).count),
      arena_array(&scratch, bool, body_symbols(&scratch, body, PTX_VARIABLE).count), true};
  bool only_loads = true;
  for (unsigned sweeps = 0; only_loads && holders.has_grown; sweeps++) {
    holders.has_grown = false;
    only_loads = sweeps < SWEEP_LIMIT && sweep(&holders, body);
  }
  if (only_loads) add_passings(arena, &holders, body, passings);
  arena_free(&scratch);
  return only_loads;
}
