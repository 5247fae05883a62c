// The pass `tails`. A function whose last act is to call itself can jump to its own start instead.
// The compiler does not do that while an address on the stack may have escaped, as one does that is
// passed to another file. This pass copies each parameter to a slot, which such a call fills anew
// before it jumps.
#include "optimize/private.h"

enum {
  FORMAL_LIMIT = 256, // The most bytes of a parameter
  RESULT_LIMIT = 64,  // The most bytes of a result, so that a mask has a bit for each
  STEP_LIMIT = 128,   // The most statements between a call and the return
};

// A register that holds some bytes of the call's result.
typedef struct ResultRegister {
  const PtxSymbol *symbol;
  uint64_t bytes; // A mask of those bytes
} ResultRegister;

// The state of a walk from a recursive call to the return.
typedef struct TailWalk {
  // These are the parameter variable with the call's result, and the function's own result. Both
  // are NULL if the function returns nothing.
  const PtxSymbol *received, *returned;
  ResultRegister holders[STEP_LIMIT];
  size_t count;
  uint64_t passed_on; // A mask of the bytes that have been stored to the function's own result
} TailWalk;

static uint64_t byte_mask(uint64_t offset, uint64_t size) {
  return size && offset < RESULT_LIMIT && size <= RESULT_LIMIT - offset
             ? UINT64_MAX >> (RESULT_LIMIT - size) << offset
             : 0;
}

static uint64_t bytes_held(const TailWalk *tail, const PtxOperand *operand) {
  for (size_t i = tail->count; i--;)
    if (tail->holders[i].symbol == operand->symbol && !operand->sign && !operand->value)
      return tail->holders[i].bytes;
  return 0;
}

// Follows one instruction after the call. Returns false unless it only moves some of the call's
// result on its way to the function's own.
static bool passes_result(TailWalk *tail, const PtxStatement *statement) {
  if (statement->count != 2 || statement->operands[0].position == statement->operands[1].position)
    return false;
  const PtxOperand *to = &statement->operands[0], *from = &statement->operands[1];
  const PtxOperand *address = access_address(statement);
  uint64_t bytes = address ? byte_mask((uint64_t)address->value, access_size(statement->opcode))
                           : bytes_held(tail, from);
  if (ptx_is(statement, PTX_ST)) {
    tail->passed_on |= bytes;
    return bytes && RULE_NEEDS("only-result-stored", to->symbol == tail->returned) &&
           RULE_NEEDS("same-result", bytes == bytes_held(tail, from));
  }
  tail->holders[tail->count++] = (ResultRegister){to->symbol, bytes};
  return bytes && ptx_is_register(to) &&
         (ptx_is(statement, PTX_MOV) ||
          (ptx_is(statement, PTX_LD) && from->symbol == tail->received));
}

// Returns true if the function does nothing after the call at `at` but return that call's result.
// `places` gives the statement of each label, by the label's index.
static bool is_last_act(const FunctionWork *work, const size_t *places, size_t at,
                        const Call *call) {
  const PtxDeclarations *results = &work->function->results;
  uint64_t size = results->count ? results->items[0]->size : 0;
  if (results->count > 1 || size > RESULT_LIMIT) return false;
  TailWalk tail = {size ? call->results->symbol : NULL,
                   .returned = size ? results->items[0]->symbol : NULL};
  for (unsigned steps = 0; steps < STEP_LIMIT && ++at < work->body.count; steps++) {
    const PtxStatement *statement = &work->body.items[at];
    if (statement->kind != PTX_INSTRUCTION) continue;
    if (RULE_IF("guarded-tail", ptx_guard(statement))) return false;
    if (ptx_is(statement, PTX_RET)) return tail.passed_on == byte_mask(0, size);
    if (ptx_is(statement, PTX_BRA))
      at = places[statement->operands[0].symbol->index];
    else if (RULE_IF("changed-result", !passes_result(&tail, statement)))
      return false;
  }
  return false;
}

// Returns true if the function may keep something on the stack. The next level could then hold an
// address in this level's frame, so the frame cannot be used again.
static bool uses_stack(const FunctionWork *work) {
  PtxSymbols variables = body_symbols(work->arena, &work->body, PTX_VARIABLE);
  vec_each(variable, &variables) {
    if (RULE_IF("tail-slot", symbol_is_slot(*variable))) return true;
  }
  vec_each(formal, &work->function->parameters) {
    if ((*formal)->size > FORMAL_LIMIT ||
        RULE_IF("tail-argument", !is_only_loaded(&work->body, (*formal)->symbol)))
      return true;
  }
  return false;
}

// Returns a flag for each statement that says whether it is a tail call, or NULL if there is none.
static bool *find_tail_calls(const FunctionWork *work) {
  size_t *places =
      arena_array(work->arena, size_t, body_symbols(work->arena, &work->body, PTX_LABEL).count);
  vec_each(statement, &work->body) {
    if (statement->kind == PTX_TARGET) places[statement->operands[0].symbol->index] = statement_at;
  }
  const VariableMentions *mentions = find_mentions(work->arena, &work->body);
  bool *is_tail = arena_array(work->arena, bool, work->body.count), found = false;
  vec_each(statement, &work->body) {
    Call call;
    found |= is_tail[statement_at] = direct_callee(statement) == work->function &&
                                     !ptx_guard(statement) && call_operands(statement, &call) &&
                                     call_owns_parameters(mentions, &call, work->function) &&
                                     is_last_act(work, places, statement_at, &call);
  }
  return found ? is_tail : NULL;
}

// Emits the copying of one argument. Both sides are accessed as parameters for now, and
// settle_parameters mends those that are slots.
static void copy_argument(Builder *builder, PtxSymbol *to, PtxSymbol *from,
                          const PtxDeclaration *formal) {
  uint64_t both = formal->size | formal->alignment | sizeof(uint64_t), step = both & -both;
  const PtxOpcode *model = opcode_named(builder->work, "ld.b%u", (unsigned)(8 * step));
  for (uint64_t offset = 0; offset < formal->size; offset += step)
    emit_copy(builder, model, PTX_PARAM, place_in(to, offset), PTX_PARAM, place_in(from, offset));
}

static void jump_back(Builder *builder, const PtxStatement *statement, const PtxSymbols *slots,
                      PtxSymbol *start) {
  Call call;
  call_operands(statement, &call);
  if (call.result_count) make_slot_of(call.results->symbol);
  vec_each(slot, slots) {
    make_slot_of(call.arguments[slot_at].symbol);
    copy_argument(builder, *slot, call.arguments[slot_at].symbol, (*slot)->declaration);
  }
  emit_jump(builder, start);
}

static bool calls_itself(const FunctionWork *work) {
  vec_each(statement, &work->body) {
    if (direct_callee(statement) == work->function) return true;
  }
  return false;
}

bool loop_tail_calls(FunctionWork *work) {
  const bool *is_tail = calls_itself(work) && !uses_stack(work) ? find_tail_calls(work) : NULL;
  if (!is_tail) return false;
  const PtxDeclarations *formals = &work->function->parameters;
  Builder builder = builder_open(work);
  PtxSymbols slots = {0};
  vec_each(formal, formals) {
    PtxSymbol *slot = new_slot(work, (*formal)->size, (*formal)->alignment);
    slot->is_artificial = true;
    vec_push(work->arena, &slots, slot);
    copy_argument(&builder, slot, (*formal)->symbol, *formal);
  }
  PtxSymbol *start = new_label(work);
  builder_add_label(&builder, start);
  vec_each(statement, &work->body) {
    PtxOperand *address = access_address(statement);
    for (size_t i = 0; address && i < formals->count; i++)
      if (address->symbol == formals->items[i]->symbol) address->symbol = slots.items[i];
    if (is_tail[statement_at])
      jump_back(&builder, statement, &slots, start);
    else
      builder_add(&builder, *statement);
  }
  work->body = builder.body;
  settle_parameters(work);
  work->result->narrowed++;
  return true;
}
