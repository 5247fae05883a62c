// An object that is passed by reference must lie in memory. If a function that stays a call only
// reads it, and does so as soon as it starts, then its callers can read it and pass the values. The
// compiler does that for a function whose callers it all knows, which under -dc is none.
#include "optimize/private.h"

#include <inttypes.h>

enum {
  POINTER_SIZE = 8,
  VALUES_LIMIT = 64, // Bytes that take the place of one pointer
  FORMALS_LIMIT = 32,
  HOLDER_LIMIT = 8,

};

// One load through a pointer, which becomes a parameter of its own.
typedef struct Piece {
  const PtxOpcode *load;
  int64_t offset;
  size_t at; // The statement
} Piece;

typedef VEC(Piece) Pieces;

// For each of the function's old parameters: its pieces, or none if it stays.
typedef struct Signature {
  Pieces pieces[FORMALS_LIMIT];
} Signature;

// How many statements are sure to run before anything can change a caller's memory.
static size_t quiet_start(const PtxStatements *body) {
  vec_each(statement, body) {
    if (statement->kind == PTX_TARGET) return statement_at;
    if (statement->kind != PTX_INSTRUCTION) continue;
    const PtxOpcode *opcode = statement->opcode;
    bool is_own = ptx_is(statement, PTX_ST) && symbol_is_slot(access_address(statement)->symbol);
    if ((opcode->operation < PTX_LD && !is_own) || opcode->is_ordered) return statement_at;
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

// The one load of the whole formal, or NULL if anything else names it.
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
typedef struct Holder {
  const PtxSymbol *symbol;
  PtxSpace space;
} Holder;

typedef struct Uses {
  VEC(Holder) holders;
  Pieces pieces;
  uint64_t size; // Of all the pieces
} Uses;

// False unless the statement loads through the holder, or copies it to another.
static bool add_use(Arena *arena, Uses *uses, const PtxStatements *body, size_t at,
                    const PtxOperand *operand, Holder holder) {
  const PtxStatement *statement = &body->items[at];
  const PtxOpcode *opcode = statement->opcode;
  if (is_plain_load(statement, operand, holder.space)) {
    uses->size += access_size(opcode);
    vec_push(arena, &uses->pieces, (Piece){opcode, operand->value, at});
    return uses->size <= VALUES_LIMIT;
  }
  bool converts =
      ptx_is(statement, PTX_CVTA) && opcode->from_generic && !opcode->is_unusual && !holder.space;
  if ((!converts && !ptx_is(statement, PTX_MOV)) || statement->count != 2 ||
      operand != &statement->operands[1] || operand->value ||
      !ptx_is_register(statement->operands) || uses->holders.count == HOLDER_LIMIT)
    return false;
  vec_push(arena, &uses->holders,
           (Holder){statement->operands->symbol, converts ? opcode->space : holder.space});
  return true;
}

// None unless every use of the pointer is a load at the function's start.
static Pieces find_pieces(Arena *arena, const PtxStatements *body, const PtxStatement *source) {
  Uses uses = {0};
  vec_push(arena, &uses.holders, (Holder){source->operands->symbol, PTX_GENERIC});
  size_t quiet = quiet_start(body), first = (size_t)(source - body->items) + 1;
  for (size_t at = first; first <= quiet && at < body->count; at++) {
    size_t holder_count = uses.holders.count;
    ptx_each_operand(operand, &body->items[at]) {
      for (size_t i = 0; i < holder_count; i++)
        if (operand->symbol == uses.holders.items[i].symbol &&
            (at >= quiet || !add_use(arena, &uses, body, at, operand, uses.holders.items[i])))
          return (Pieces){0};
    }
  }
  return uses.pieces;
}

static Signature *signature_of(Arena *arena, const PtxFunction *function) {
  const PtxStatements *body = &function->body;
  if (function->parameters.count > FORMALS_LIMIT) return NULL;
  Signature signature = {0};
  bool found = false;
  vec_each(formal, &function->parameters) {
    PtxStatement *source = pointer_load(body, *formal);
    if (!source) continue;
    signature.pieces[formal_at] = find_pieces(arena, body, source);

    found |= signature.pieces[formal_at].count != 0;
  }
  return found ? arena_copy(arena, &signature, sizeof signature) : NULL;
}

// A caller that may not be changed, or that passes something else, keeps the callee as it is.
static void check_calls(const CallGraph *graph, Arena *arena, const PtxFunction *caller,
                        ByValue *plan) {
  if (!by_value_concerns(plan, caller)) return;
  const Mentions *mentions = find_mentions(arena, &caller->body);
  vec_each(statement, &caller->body) {
    const PtxFunction *callee = direct_callee(statement);
    Call call;
    if (callee && !(may_change(graph, caller) && call_parts(statement, &call) &&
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

static PtxSymbol *new_parameter(Arena *arena, const Piece *piece) {
  uint64_t size = access_size(piece->load);
  PtxSymbol *symbol = new_slot(&(Work){.arena = arena}, size, size);
  symbol->space = PTX_PARAM;
  symbol->declaration->attributes = str_format(arena, ".param .align %" PRIu64 " .b8", size);
  symbol->declaration->extent = str_format(arena, "[%" PRIu64 "]", size);
  return symbol;
}

void by_value_receive(const ByValue *plan, Work *work) {
  Arena *arena = work->ptx->arena;
  PtxFunction *function = work->function;
  const Signature *signature = plan->signatures[function->symbol->index];
  PtxDeclarations formals = {0};
  vec_each(formal, &function->parameters) {
    if (!signature->pieces[formal_at].count) {
      vec_push(arena, &formals, *formal);
      continue;
    }
    PtxStatement *source = pointer_load(&work->body, *formal);
    Pieces pieces = find_pieces(work->arena, &work->body, source);
    source->opcode = ptx_opcode(work->ptx, "mov.b64"); // What is made from it is no longer used
    source->operands[1] = (PtxOperand){.position = 1};
    vec_each(piece, &pieces) {
      PtxStatement *statement = &work->body.items[piece->at];
      PtxOperand *address = access_address(statement);
      address->symbol = new_parameter(arena, piece);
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

// Gives the parameter variable that now holds the piece.
static PtxSymbol *send_piece(Builder *builder, PtxSymbol *pointer, const Piece *piece) {
  PtxSymbol *actual = new_parameter(builder->work->ptx->arena, piece);
  emit_copy(builder, piece->load, PTX_PARAM, place_in(actual, 0), PTX_GENERIC,
            place_in(pointer, (uint64_t)piece->offset));
  return actual;
}

static void send_call(Builder *builder, const PtxStatement *statement, const Signature *signature) {
  Work *work = builder->work;
  Call call;
  call_parts(statement, &call);
  VEC(PtxOperand) operands = {0};
  builder->guard = ptx_guard(statement);
  ptx_each_operand(operand, statement) {
    size_t position = (size_t)(operand - call.arguments);
    if (position >= call.argument_count || !signature->pieces[position].count) {
      vec_push(work->arena, &operands, *operand);
      continue;
    }
    PtxOperand pointer = operand_of(new_register(work, PTX_B64)), argument = *operand;
    make_slot_of(operand->symbol);
    emit(builder, ptx_opcode(work->ptx, "ld.param.b64"), pointer, place_in(operand->symbol, 0));
    vec_each(piece, &signature->pieces[position]) {
      argument.symbol = send_piece(builder, pointer.symbol, piece);
      vec_push(work->arena, &operands, argument);
    }
  }
  builder->guard = NULL;
  builder_add(builder, (PtxStatement){PTX_INSTRUCTION, (uint32_t)operands.count, operands.items,
                                      .opcode = statement->opcode});
}

void by_value_send(const ByValue *plan, Work *work) {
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
