// The pass `values`. An object that is passed by reference must lie in memory. If a function that
// stays a call only reads the object, and does so as soon as it starts, then its callers can read
// it and pass the values. The compiler does this only for a function whose callers it all knows,
// and under -dc there is no such function.
#include "optimize/private.h"

#include <inttypes.h>

enum {
  POINTER_SIZE = 8,
  VALUES_LIMIT = 64, // The most bytes that may take the place of one pointer
  FORMALS_LIMIT = 32,
  HOLDER_LIMIT = 8,

};

// A load through a pointer parameter. It moves to the callers, and its value becomes a parameter of
// its own.
typedef struct MovedLoad {
  const PtxOpcode *load;
  int64_t offset;
  size_t at; // The index of its statement
} MovedLoad;

typedef VEC(MovedLoad) MovedLoads;

// How a function's parameters change. Each old parameter has the loads that replace it, or none if
// it stays.
typedef struct Signature {
  MovedLoads loads[FORMALS_LIMIT];
} Signature;

// Returns how many statements at the start of a body are sure to run exactly once, before anything
// can change a caller's memory.
static size_t quiet_start(const PtxStatements *body) {
  vec_each(statement, body) {
    if (RULE_IF("repeated-load", statement->kind == PTX_TARGET)) return statement_at;
    if (statement->kind != PTX_INSTRUCTION) continue;
    const PtxOpcode *opcode = statement->opcode;
    bool is_own = ptx_is(statement, PTX_ST) && symbol_is_slot(access_address(statement)->symbol);
    if ((opcode->operation < PTX_LD && !is_own) || RULE_IF("volatile-value", opcode->is_ordered))
      return statement_at;
  }
  return body->count;
}

static bool is_plain_load(const PtxStatement *statement, const PtxOperand *address,
                          PtxSpace space) {
  const PtxOpcode *opcode = statement->opcode;
  return ptx_is(statement, PTX_LD) && opcode->space == space && !opcode->is_unusual &&
         address == access_address(statement) && statement->count == opcode->lanes + 1 &&
         access_size(opcode) && opcode->type != PTX_B128;
}

// Returns the statement that loads a pointer parameter into a register. Returns NULL unless there
// is exactly one such load and nothing else names the parameter.
static PtxStatement *pointer_load(const PtxStatements *body, const PtxDeclaration *formal) {
  PtxStatement *found = NULL;
  vec_each(statement, body)
    ptx_each_operand(operand, statement) {
      if (operand->symbol != formal->symbol) continue;
      if (found || !is_plain_load(statement, operand, PTX_PARAM) || operand->value ||
          ptx_type_bits(statement->opcode->type) != 64 || formal->size != POINTER_SIZE ||
          statement->count != 2 || !ptx_is_register(statement->operands))
        return NULL;
      found = statement;
    }
  return found;
}

// A register that holds the pointer, perhaps converted to a state space.
typedef struct PointerRegister {
  const PtxSymbol *symbol;
  PtxSpace space;
} PointerRegister;

// The uses of one pointer parameter that have been found so far.
typedef struct PointerUses {
  VEC(PointerRegister) holders;
  MovedLoads loads;
  uint64_t size; // The bytes that all the loads read
} PointerUses;

// Records a use of a register that holds the pointer. Returns false unless the statement loads
// through the pointer or copies it to another register.
static bool add_use(Arena *arena, PointerUses *uses, const PtxStatements *body, size_t at,
                    const PtxOperand *operand, PointerRegister holder) {
  const PtxStatement *statement = &body->items[at];
  const PtxOpcode *opcode = statement->opcode;
  if (is_plain_load(statement, operand, holder.space)) {
    uses->size += access_size(opcode);
    vec_push(arena, &uses->loads, (MovedLoad){opcode, operand->value, at});
    return uses->size <= VALUES_LIMIT;
  }
  bool converts =
      ptx_is(statement, PTX_CVTA) && opcode->from_generic && !opcode->is_unusual && !holder.space;
  if ((!converts && !ptx_is(statement, PTX_MOV)) || statement->count != 2 ||
      operand != &statement->operands[1] || operand->value ||
      !ptx_is_register(statement->operands) || uses->holders.count == HOLDER_LIMIT)
    return false;
  vec_push(arena, &uses->holders,
           (PointerRegister){statement->operands->symbol, converts ? opcode->space : holder.space});
  return true;
}

// Returns the loads through the pointer that `source` puts in a register. Returns none if the
// pointer has any other use, or if one of its uses comes after the function's quiet start.
static MovedLoads find_loads(Arena *arena, const PtxStatements *body, const PtxStatement *source) {
  PointerUses uses = {0};
  vec_push(arena, &uses.holders, (PointerRegister){source->operands->symbol, PTX_GENERIC});
  size_t quiet = quiet_start(body), first = (size_t)(source - body->items) + 1;
  for (size_t at = first; first <= quiet && at < body->count; at++) {
    size_t holder_count = uses.holders.count;
    ptx_each_operand(operand, &body->items[at]) {
      for (size_t i = 0; i < holder_count; i++)
        if (operand->symbol == uses.holders.items[i].symbol &&
            (RULE_IF("late-load", at >= quiet) ||
             RULE_IF("other-pointer-use",
                     !add_use(arena, &uses, body, at, operand, uses.holders.items[i]))))
          return (MovedLoads){0};
    }
  }
  return uses.loads;
}

// Returns the new parameters for a function, or NULL if none of them can be passed by value.
static Signature *signature_of(Arena *arena, const PtxFunction *function) {
  const PtxStatements *body = &function->body;
  if (function->parameters.count > FORMALS_LIMIT) return NULL;
  Signature signature = {0};
  bool found = false;
  vec_each(formal, &function->parameters) {
    PtxStatement *source = pointer_load(body, *formal);
    if (!source) continue;
    signature.loads[formal_at] = find_loads(arena, body, source);

    found |= signature.loads[formal_at].count != 0;
  }
  return found ? arena_copy(arena, &signature, sizeof signature) : NULL;
}

// Takes a callee out of the plan if this caller may not be changed, or if its call does not pass
// parameter variables of its own that fit the callee.
static void check_calls(const CallGraph *graph, Arena *arena, const PtxFunction *caller,
                        ByValue *plan) {
  if (!by_value_concerns(plan, caller)) return;
  const VariableMentions *mentions = find_mentions(arena, &caller->body);
  vec_each(statement, &caller->body) {
    const PtxFunction *callee = direct_callee(statement);
    Call call;
    if (callee && !(may_change(graph, caller) && call_operands(statement, &call) &&
                    call_owns_parameters(mentions, &call, callee)))
      plan->signatures[callee->symbol->index] = NULL;
  }
}

ByValue by_value_plan(const CallGraph *graph, Arena *arena, const PtxSymbols *order) {
  ByValue plan = {.signatures = arena_array(arena, Signature *, graph->program->symbols.count)};
  const bool *is_closed = find_closed_functions(graph, arena, order);
  vec_each(symbol, order) {
    const PtxFunction *function = (*symbol)->function;
    if (is_closed[(*symbol)->index])
      plan.signatures[(*symbol)->index] = signature_of(arena, function);
  }
  vec_each(symbol, order) {
    if ((*symbol)->function) check_calls(graph, arena, (*symbol)->function, &plan);
  }
  vec_each(symbol, order) {
    if (plan.signatures[(*symbol)->index]) vec_push(arena, &plan.callees, *symbol);
  }
  return plan;
}

static PtxSymbol *new_parameter(Arena *arena, const MovedLoad *moved) {
  uint64_t size = access_size(moved->load);
  PtxSymbol *symbol = new_slot(&(FunctionWork){.arena = arena}, size, size);
  symbol->space = PTX_PARAM;
  symbol->declaration->attributes = str_format(arena, ".param .align %" PRIu64 " .b8", size);
  symbol->declaration->extent = str_format(arena, "[%" PRIu64 "]", size);
  return symbol;
}

void by_value_receive(const ByValue *plan, FunctionWork *work) {
  Arena *arena = work->ptx->arena;
  PtxFunction *function = work->function;
  const Signature *signature = plan->signatures[function->symbol->index];
  PtxDeclarations formals = {0};
  vec_each(formal, &function->parameters) {
    if (!signature->loads[formal_at].count) {
      vec_push(arena, &formals, *formal);
      continue;
    }
    PtxStatement *source = pointer_load(&work->body, *formal);
    MovedLoads loads = find_loads(work->arena, &work->body, source);
    // The pointer becomes 0. Nothing uses it any more, so `simplify` removes it.
    source->opcode = ptx_opcode(work->ptx, "mov.b64");
    source->operands[1] = (PtxOperand){.position = 1};
    vec_each(moved, &loads) {
      PtxStatement *statement = &work->body.items[moved->at];
      PtxOperand *address = access_address(statement);
      address->symbol = new_parameter(arena, moved);
      address->symbol->is_formal = true;
      address->value = 0;
      statement->opcode = opcode_in_space(work, statement->opcode, PTX_PARAM);
      vec_push(arena, &formals, address->symbol->declaration);
    }
  }
  function->parameters = formals;
}

static const Signature *signature_called(const ByValue *plan, const PtxStatement *statement) {
  const PtxFunction *callee = direct_callee(statement);
  return callee ? plan->signatures[callee->symbol->index] : NULL;
}

bool by_value_concerns(const ByValue *plan, const PtxFunction *function) {
  vec_each(statement, &function->body) {
    if (signature_called(plan, statement)) return true;
  }
  return false;
}

// Emits the load in the caller, and returns the new parameter variable that holds its value.
static PtxSymbol *send_value(Builder *builder, PtxSymbol *pointer, const MovedLoad *moved) {
  PtxSymbol *actual = new_parameter(builder->work->ptx->arena, moved);
  emit_copy(builder, moved->load, PTX_PARAM, place_in(actual, 0), PTX_GENERIC,
            place_in(pointer, (uint64_t)moved->offset));
  return actual;
}

static void send_call(Builder *builder, const PtxStatement *statement, const Signature *signature) {
  FunctionWork *work = builder->work;
  Call call;
  call_operands(statement, &call);
  VEC(PtxOperand) operands = {0};
  builder->guard = ptx_guard(statement);
  ptx_each_operand(operand, statement) {
    size_t position = (size_t)(operand - call.arguments);
    if (position >= call.argument_count || !signature->loads[position].count) {
      vec_push(work->arena, &operands, *operand);
      continue;
    }
    PtxOperand pointer = operand_of(new_register(work, PTX_B64)), argument = *operand;
    make_slot_of(operand->symbol);
    emit(builder, ptx_opcode(work->ptx, "ld.param.b64"), pointer, place_in(operand->symbol, 0));
    vec_each(moved, &signature->loads[position]) {
      argument.symbol = send_value(builder, pointer.symbol, moved);
      vec_push(work->arena, &operands, argument);
    }
  }
  builder->guard = NULL;
  builder_add(builder, (PtxStatement){PTX_INSTRUCTION, (uint32_t)operands.count, operands.items,
                                      .opcode = statement->opcode});
}

void by_value_send(const ByValue *plan, FunctionWork *work) {
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    const Signature *signature = signature_called(plan, statement);
    if (signature)
      send_call(&builder, statement, signature);
    else
      builder_add(&builder, *statement);
  }
  work->body = builder.body;
  settle_parameters(work);
}
