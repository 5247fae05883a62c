// The pass `simplify` puts the facts to use, and then removes the instructions, jumps and labels
// that nothing needs. An access whose address is known to be in a slot comes to name that slot. So
// a slot whose address is still taken afterwards is one that escapes.
#include "optimize/private.h"

// The stable register that a value is a copy of, and the value which that register holds.
typedef struct OriginalRegister {
  PtxSymbol *symbol;
  Value value;
} OriginalRegister;

typedef struct Simplifier {
  Flow flow;
  Fact *facts;
  PtxStatement *body;
  OriginalRegister *copies;  // By value
  bool *is_needed, *is_kept; // The first is indexed by value, and the second by statement
  VEC(Value) pending;
} Simplifier;

// If an access is known to lie inside a slot or a kernel's parameter, makes it name that directly.
static void name_object(Simplifier *simplifier, size_t at, PtxOperand *address) {
  PtxStatement *statement = &simplifier->body[at];
  const PtxOpcode *opcode = statement->opcode;
  Fact fact = operand_fact(&simplifier->flow, simplifier->facts, at, address);
  if (fact.kind != FACT_ADDRESS || opcode->is_unusual || opcode->is_ordered ||
      opcode->space != (fact.is_generic ? PTX_GENERIC : fact.space))
    return;
  if (!symbol_is_slot(fact.symbol) && !(fact.space == PTX_PARAM && opcode->operation == PTX_LD))
    return;
  uint64_t size = fact.symbol->declaration->size;
  if (RULE_IF("inside-slot", fact.value > size || access_size(opcode) > size - fact.value)) return;
  address->symbol = fact.symbol;
  address->value = (int64_t)fact.value;
  statement->opcode = opcode_in_space(simplifier->flow.work, opcode, fact.space);
}

// Returns true if the parameter variables match the formals in size and alignment, as ptxas demands
// of a direct call.
static bool fits(const PtxOperand *actuals, size_t count, const PtxDeclarations *formals) {
  if (count != formals->count) return false;
  vec_each(formal, formals) {
    const PtxDeclaration *actual = actuals[formal_at].symbol->declaration;
    if (actual->size != (*formal)->size || actual->alignment != (*formal)->alignment) return false;
  }
  return true;
}

// Turns a call through a pointer into a direct one, if the pointer's value is known.
static void name_callee(Simplifier *simplifier, size_t at, const Call *call) {
  PtxStatement *statement = &simplifier->body[at];
  if (!ptx_is_register(call->callee) || ptx_guard(statement)) return;
  Fact fact = operand_fact(&simplifier->flow, simplifier->facts, at, call->callee);
  const PtxFunction *callee =
      fact.kind == FACT_ADDRESS && !fact.value ? fact.symbol->function : NULL;
  if (!callee || callee->is_kernel || !fits(call->results, call->result_count, &callee->results) ||
      !fits(call->arguments, call->argument_count, &callee->parameters))
    return;
  call->callee->symbol = fact.symbol;
  statement->count--; // Drops the prototype, which is the last operand
}

static void become_move(Simplifier *simplifier, size_t at, PtxOperand source, Value read) {
  PtxStatement *statement = &simplifier->body[at];
  unsigned bits = ptx_type_bits(statement->operands[0].symbol->type);
  statement->opcode = opcode_named(simplifier->flow.work, bits == 1 ? "mov.pred" : "mov.b%u", bits);
  statement->count = 2;
  statement->operands[1] = source;
  statement->operands[1].position = 1;
  simplifier->flow.values[at][1] = (OperandValues){.read = read};
}

// Turns a computation into a move, if its result is known or it selects by a known predicate.
static void fold_result(Simplifier *simplifier, size_t at) {
  const PtxStatement *statement = &simplifier->body[at];
  const PtxOperand *operands = statement->operands;
  const OperandValues *values = simplifier->flow.values[at];
  if (!values[0].written || operands[1].position == 0 || ptx_guard(statement) ||
      ptx_type_bits(operands[0].symbol->type) == 8 ||
      (!ptx_type_is_integer(operands[0].symbol->type) &&
       (ptx_is(statement, PTX_MOV) || ptx_is(statement, PTX_SELP))))
    return;
  Fact fact = simplifier->facts[values[0].written];
  if (fact.kind == FACT_NUMBER) {
    become_move(simplifier, at, number_operand((int64_t)fact.value), 0);
  } else if (ptx_is(statement, PTX_SELP) && statement->count == 4) {
    Fact choice = operand_fact(&simplifier->flow, simplifier->facts, at, &operands[3]);
    size_t chosen = choice.value ? 1 : 2;
    if (choice.kind == FACT_NUMBER && ptx_is_register(&operands[chosen]))
      become_move(simplifier, at, operands[chosen], values[chosen].read);
  }
}

static bool is_one(const Simplifier *simplifier, size_t at, size_t index) {
  const PtxStatement *statement = &simplifier->body[at];
  Fact fact = simplifier->facts[simplifier->flow.values[at][index].read];
  return ptx_is_register(&statement->operands[index]) && fact.kind == FACT_NUMBER &&
         fact.value == (statement->opcode->type == PTX_F32 ? 0x3f800000 : 0x3ff0000000000000);
}

// Removes a multiplication by 1.0, which is exact but which ptxas would compute. An instruction
// that says .rn must still keep ptxas from fusing its neighbours. So mul.rn stays, and the sum that
// is left of an fma says .rn too.
static void drop_factor_of_one(Simplifier *simplifier, size_t at) {
  static const char *const products[] = {"mul.f32", "mul.f64", "fma.rn.f32", "fma.rn.f64"};
  PtxStatement *statement = &simplifier->body[at];
  const PtxOpcode *opcode = statement->opcode;
  bool adds = opcode->operation != PTX_MUL;
  if (opcode->type < PTX_F32 ||
      RULE_IF("rounded-product", !str_among(opcode->text, products, countof(products))) ||
      statement->count != 3U + adds || ptx_guard(statement) ||
      !ptx_is_register(statement->operands))
    return;
  size_t other = is_one(simplifier, at, 1) ? 2 : is_one(simplifier, at, 2) ? 1 : 0;
  if (!other) return;
  OperandValues *values = simplifier->flow.values[at];
  size_t kept[] = {other, 3};
  statement->count--;
  for (size_t i = 1; i < statement->count; i++) {
    statement->operands[i] = statement->operands[kept[i - 1]];
    statement->operands[i].position = (uint8_t)i;
    values[i] = values[kept[i - 1]];
  }
  const char *sum = RULE("rounded-sum") ? "add.rn" : "add";
  statement->opcode =
      opcode_named(simplifier->flow.work, "%s.%s", adds ? sum : "mov", ptx_type_name(opcode->type));
}

static bool is_bits(PtxType type) { return type >= PTX_B8 && type <= PTX_B64; }

// Makes a statement read the original of each register that is only a copy, where their types
// allow.
static void read_originals(Simplifier *simplifier, size_t at) {
  const PtxStatement *statement = &simplifier->body[at];
  for (size_t i = 0; i < statement->count; i++) {
    PtxOperand *operand = &statement->operands[i];
    OperandValues *values = &simplifier->flow.values[at][i];
    PtxSymbol *original = simplifier->copies[values->read].symbol;
    if (!original || values->written || !ptx_is_register(operand)) continue;
    // A move of bits takes any type, and a register of bits serves any instruction.
    bool takes_any = ptx_is(statement, PTX_MOV) && is_bits(statement->opcode->type);
    if (original->type != operand->symbol->type &&
        (operand->group != PTX_ALONE || !(takes_any || is_bits(original->type))))
      continue;
    operand->symbol = original;
    values->read = simplifier->copies[values->read].value;
  }
}

static void note_copy(Simplifier *simplifier, size_t at) {
  const PtxStatement *statement = &simplifier->body[at];
  if (!ptx_is(statement, PTX_MOV) || statement->count != 2) return;
  const PtxOperand *source = &statement->operands[1];
  const OperandValues *values = simplifier->flow.values[at];
  if (values[0].written && ptx_is_register(source) && !source->sign && !source->value &&
      RULE_NEEDS("stable-original", simplifier->flow.is_stable[source->symbol->index]) &&
      ptx_type_bits(source->symbol->type) == ptx_type_bits(statement->operands[0].symbol->type))
    simplifier->copies[values[0].written] = (OriginalRegister){source->symbol, values[1].read};
}

static void rewrite(Simplifier *simplifier, size_t at) {
  PtxStatement *statement = &simplifier->body[at];
  if (statement->kind != PTX_INSTRUCTION) return;
  Truth truth = guard_truth(&simplifier->flow, simplifier->facts, at);
  // The statement keeps its operands, which link its registers' values to what they held before.
  if (truth == TRUTH_FALSE) {
    statement->kind = PTX_NOTHING;
    return;
  }
  if (truth == TRUTH_TRUE) statement->count = ptx_arity(statement);
  Call call;
  PtxOperand *address = access_address(statement);
  if (address) name_object(simplifier, at, address);
  if (call_operands(statement, &call)) name_callee(simplifier, at, &call);
  if (statement->opcode->operation >= PTX_COMPUTE) fold_result(simplifier, at);
  drop_factor_of_one(simplifier, at);
  read_originals(simplifier, at);
  note_copy(simplifier, at);
}

static void need(Simplifier *simplifier, Value value) {
  if (!value || simplifier->is_needed[value]) return;
  simplifier->is_needed[value] = true;
  vec_push(&simplifier->flow.arena, &simplifier->pending, value);
}

static void keep(Simplifier *simplifier, size_t at) {
  if (simplifier->is_kept[at]) return;
  simplifier->is_kept[at] = true;
  const PtxStatement *statement = &simplifier->body[at];
  const OperandValues *values = simplifier->flow.values[at];
  for (size_t i = 0; values && i < statement->count; i++)
    if (ptx_is_register(&statement->operands[i])) need(simplifier, values[i].read);
}

static bool has_effect(const PtxStatement *statement) {
  if (statement->kind != PTX_INSTRUCTION) return statement->kind != PTX_NOTHING;
  const PtxOpcode *opcode = statement->opcode;
  if (opcode->operation == PTX_LD)
    return opcode->space != PTX_LOCAL || RULE_IF("unused-volatile", opcode->is_ordered);
  return opcode->operation < PTX_LD || RULE_IF("unused-atomic", opcode->operation == PTX_ATOM);
}

// Keeps each statement that writes a needed value, and so in turn what those statements read.
static void keep_origins(Simplifier *simplifier) {
  while (simplifier->pending.count) {
    Value value = simplifier->pending.items[--simplifier->pending.count];
    ValueOrigin origin = simplifier->flow.origins.items[value];
    if (!origin.phi) {
      keep(simplifier, origin.statement);
      continue;
    }
    vec_each(edge, &origin.phi->block->in) {
      if ((*edge)->is_live) need(simplifier, origin.phi->inputs[edge_at]);
    }
  }
}

static void simplify_with_facts(Simplifier *simplifier) {
  Flow *flow = &simplifier->flow;
  simplifier->copies = arena_array(&flow->arena, OriginalRegister, flow->origins.count);
  simplifier->is_needed = arena_array(&flow->arena, bool, flow->origins.count);
  simplifier->is_kept = arena_array(&flow->arena, bool, flow->work->body.count);
  vec_each(block, &flow->order) {
    for (size_t at = (*block)->first; (*block)->is_live && at < (*block)->end; at++) {
      rewrite(simplifier, at);
      if (has_effect(&simplifier->body[at])) keep(simplifier, at);
    }
  }
  keep_origins(simplifier);
  vec_each(statement, &flow->work->body) {
    if (!simplifier->is_kept[statement_at]) statement->kind = PTX_NOTHING;
  }
}

static bool defines_label(const PtxStatement *statement) {
  return statement->kind >= PTX_TARGET && statement->kind <= PTX_TABLE;
}

static void drop_removed(PtxStatements *body) {
  size_t kept = 0;
  vec_each(statement, body) {
    if (statement->kind != PTX_NOTHING) body->items[kept++] = *statement;
  }
  body->count = kept;
}

// Removes each jump that has no instruction between it and its label. Going backwards, that is so
// if as many instructions follow the label as follow the jump.
static void drop_idle_jumps(FunctionWork *work, size_t label_count) {
  size_t *following = arena_array(work->arena, size_t, label_count),
         count = 1; // A label's entry in `following` is 0 until it is seen
  for (size_t at = work->body.count; at--;) {
    PtxStatement *statement = &work->body.items[at];
    if (statement->kind == PTX_TARGET) following[statement->operands[0].symbol->index] = count;
    if (ptx_is(statement, PTX_BRA) && following[statement->operands[0].symbol->index] == count)
      statement->kind = PTX_NOTHING;
    count += statement->kind == PTX_INSTRUCTION;
  }
}

static void drop_unnamed_labels(FunctionWork *work, size_t label_count) {
  bool *is_named = arena_array(work->arena, bool, label_count);
  vec_each(statement, &work->body) {
    for (size_t i = defines_label(statement); statement->kind && i < statement->count; i++) {
      const PtxSymbol *symbol = statement->operands[i].symbol;
      if (symbol && symbol->kind == PTX_LABEL) is_named[symbol->index] = true;
    }
  }
  vec_each(statement, &work->body) {
    if (defines_label(statement) && !is_named[statement->operands[0].symbol->index])
      statement->kind = PTX_NOTHING;
  }
}

void tidy_labels(FunctionWork *work) {
  size_t label_count = body_symbols(work->arena, &work->body, PTX_LABEL).count;
  drop_idle_jumps(work, label_count);
  drop_unnamed_labels(work, label_count);
  drop_removed(&work->body);
}

bool simplify(FunctionWork *work) {
  Simplifier simplifier = {.body = work->body.items};
  if (flow_open(&simplifier.flow, work) && (simplifier.facts = find_facts(&simplifier.flow)))
    simplify_with_facts(&simplifier);
  flow_close(&simplifier.flow);
  tidy_labels(work);
  return true;
}
