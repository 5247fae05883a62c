// Turns the parameter variables of a call into slots, for the passes that remove a call.
//
// A parameter may be read and written at any offset, and nvcc does so for a packed struct. The
// stack faults on a misaligned access, so such an access to a parameter that became a slot is done
// byte by byte.
#include "optimize/private.h"

VariableMentions *find_mentions(Arena *arena, const PtxStatements *body) {
  size_t count = body_symbols(arena, body, PTX_VARIABLE).count;
  VariableMentions *mentions = arena_array(arena, VariableMentions, count);
  for (size_t i = 0; i < count; i++) mentions[i].first = SIZE_MAX;
  vec_each(statement, body)
    ptx_each_operand(operand, statement) {
      const PtxSymbol *symbol = operand->symbol;
      if (!symbol || !symbol->is_inner || symbol->kind != PTX_VARIABLE) continue;
      VariableMentions *named = &mentions[symbol->index];
      named->calls += ptx_is(statement, PTX_CALL);
      if (named->first == SIZE_MAX) named->first = statement_at;
      named->last = statement_at;
    }
  return mentions;
}

static bool owns_list(const VariableMentions *mentions, const PtxOperand *actuals, size_t count,
                      const PtxDeclarations *formals) {
  if (count != formals->count) return false;
  vec_each(formal, formals) {
    const PtxSymbol *actual = actuals[formal_at].symbol;
    if (actual->declaration->size != (*formal)->size || mentions[actual->index].calls != 1)
      return false;
  }
  return true;
}

bool call_owns_parameters(const VariableMentions *mentions, const Call *call,
                          const PtxFunction *callee) {
  return owns_list(mentions, call->results, call->result_count, &callee->results) &&
         owns_list(mentions, call->arguments, call->argument_count, &callee->parameters);
}

void make_slot_of(PtxSymbol *parameter) {
  parameter->space = PTX_LOCAL;
  parameter->is_artificial = true;
}

static void copy_bytes(Builder *builder, PtxOperand to, PtxOperand from, uint64_t size) {
  FunctionWork *work = builder->work;
  for (uint64_t i = 0; i < size; i++, to.value++, from.value++) {
    PtxOperand byte = operand_of(new_register(work, PTX_B16));
    emit(builder, ptx_opcode(work->ptx, "ld.local.u8"), byte, from);
    emit(builder, ptx_opcode(work->ptx, "st.local.u8"), to, byte);
  }
}

// Adds a misaligned access in a safe form. The access goes to an aligned slot of its own, whose
// bytes are copied from or to the real place. `promote` later removes that slot.
static void add_in_bytes(Builder *builder, PtxStatement *statement) {
  uint64_t size = access_size(statement->opcode);
  PtxOperand *address = access_address(statement);
  PtxOperand packed = place_in(address->symbol, (uint64_t)address->value);
  PtxOperand aligned = place_in(new_slot(builder->work, size, size), 0);
  aligned.symbol->is_artificial = true;
  address->symbol = aligned.symbol;
  address->value = 0;
  builder->guard = ptx_guard(statement);
  if (ptx_is(statement, PTX_LD)) copy_bytes(builder, aligned, packed, size);
  builder_add(builder, *statement);
  if (ptx_is(statement, PTX_ST)) copy_bytes(builder, packed, aligned, size);
  builder->guard = NULL;
}

// If the statement accesses a parameter that became a slot, makes it an access to local memory.
// Returns true if it is misaligned there.
static bool move_to_stack(FunctionWork *work, PtxStatement *statement) {
  const PtxOperand *address = access_address(statement);
  if (!address || !symbol_is_slot(address->symbol) || statement->opcode->space != PTX_PARAM)
    return false;
  statement->opcode = opcode_in_space(work, statement->opcode, PTX_LOCAL);
  PtxDeclaration *slot = address->symbol->declaration;
  uint64_t size = access_size(statement->opcode);
  if (RULE_IF("packed-parameter", size && (uint64_t)address->value % size)) return true;
  if (RULE_IF("aligned-parameter", size > slot->alignment)) slot->alignment = size;
  return false;
}

void settle_parameters(FunctionWork *work) {
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    if (move_to_stack(work, statement))
      add_in_bytes(&builder, statement);
    else
      builder_add(&builder, *statement);
  }
  work->body = builder.body;
}
