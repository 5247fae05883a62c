// The pass `spaces`. A function that takes a pointer has to use generic loads and stores, and ptxas
// does not narrow them. After inlining it is often clear which state space the pointer is in.
//
// A generic address of global memory is also its global address. For the other spaces, each
// register that holds a generic address gets a *companion*: a register that follows the same
// arithmetic on the address within the space.
#include "optimize/private.h"

typedef struct Narrower {
  Flow flow;
  Fact *facts;
  Builder builder;
  PtxSymbol **companions; // By a register's index
} Narrower;

static bool has_companion(Fact fact) {
  return fact_points(fact) && fact.is_generic && fact.space > PTX_GLOBAL;
}

static PtxSymbol *companion_of(Narrower *narrower, const PtxSymbol *symbol) {
  PtxSymbol **companion = &narrower->companions[symbol->index];
  return *companion ? *companion : (*companion = new_register(narrower->flow.work, PTX_B64));
}

// Returns the state space that the generic access at `at` can be narrowed to, or PTX_GENERIC if
// there is none.
static PtxSpace narrower_space(const Narrower *narrower, size_t at) {
  const PtxStatement *statement = &narrower->flow.work->body.items[at];
  const PtxOperand *address = access_address(statement);
  if (!address || !ptx_is_register(address)) return PTX_GENERIC;
  const PtxOpcode *opcode = statement->opcode;
  Fact fact = operand_fact(&narrower->flow, narrower->facts, at, address);
  if (opcode->space || opcode->is_unusual || !fact_points(fact) || !fact.is_generic)
    return PTX_GENERIC;
  if (fact.space == PTX_GLOBAL) return PTX_GLOBAL;
  if (fact.space == PTX_SHARED)
    return opcode->is_ordered && opcode->lanes > 1 ? PTX_GENERIC : PTX_SHARED;
  if (RULE_IF("local-atomic", opcode->is_ordered) ||
      (fact.space != PTX_LOCAL && opcode->operation != PTX_LD))
    return PTX_GENERIC;
  return fact.space;
}

static void narrow_access(Narrower *narrower, PtxStatement *statement, PtxSpace space) {
  FunctionWork *work = narrower->flow.work;
  PtxOperand *address = access_address(statement);
  PtxSymbol *generic = address->symbol;
  // An argument that points to the stack is converted at each use, since its companion would have
  // to be saved at each level of a recursion.
  bool converts_here =
      space == PTX_GLOBAL || (space == PTX_LOCAL && has_known_arguments(work->function));
  address->symbol = converts_here ? new_register(work, PTX_B64) : companion_of(narrower, generic);
  if (converts_here)
    emit(&narrower->builder, opcode_named(work, "cvta.to.%s.u64", ptx_space_name(space)),
         operand_of(address->symbol), operand_of(generic));
  statement->opcode = opcode_in_space(work, statement->opcode, space);
}

// If statement `at` computes a generic address, emits the same computation on the companions. That
// goes before the statement, which may overwrite one of its own inputs.
static void add_companion(Narrower *narrower, size_t at) {
  Flow *flow = &narrower->flow;
  const PtxStatement *statement = &flow->work->body.items[at];
  if (statement->kind != PTX_INSTRUCTION || statement->opcode->operation < PTX_MOV ||
      !has_companion(narrower->facts[flow->values[at][0].written]) ||
      guard_truth(flow, narrower->facts, at) == TRUTH_FALSE)
    return;
  PtxStatement companion = statement_copy(flow->work->arena, statement);
  bool converts = ptx_is(statement, PTX_CVTA);
  if (converts) companion.opcode = opcode_named(flow->work, "mov.u64");
  for (size_t i = 0; i < ptx_arity(&companion); i++) {
    PtxOperand *operand = &companion.operands[i];
    if (i == 0 || (!converts && ptx_is_register(operand) &&
                   has_companion(narrower->facts[flow->values[at][i].read])))
      operand->symbol = companion_of(narrower, operand->symbol);
  }
  builder_add(&narrower->builder, companion);
}

// If statement `at` loads a pointer that the callers pass, converts it once to make its companion.
static void add_loaded_companions(Narrower *narrower, size_t at) {
  Flow *flow = &narrower->flow;
  const PtxStatement *statement = &flow->work->body.items[at];
  for (size_t i = 0; ptx_is(statement, PTX_LD) && i < statement->count; i++) {
    Fact fact = narrower->facts[flow->values[at][i].written];
    PtxSymbol *generic = statement->operands[i].symbol;
    if (has_companion(fact))
      emit(&narrower->builder,
           opcode_named(flow->work, "cvta.to.%s.u64", ptx_space_name(fact.space)),
           operand_of(companion_of(narrower, generic)), operand_of(generic));
  }
}

static bool finds_work(const Narrower *narrower) {
  vec_each(block, &narrower->flow.order) {
    for (size_t at = (*block)->first; (*block)->is_live && at < (*block)->end; at++)
      if (narrower_space(narrower, at)) return true;
  }
  return false;
}

static void narrow_all(Narrower *narrower) {
  Flow *flow = &narrower->flow;
  narrower->builder = builder_open(flow->work);
  narrower->companions = arena_array(&flow->arena, PtxSymbol *, flow->register_count);
  vec_each(block, &flow->blocks) {
    for (size_t at = (*block)->first; at < (*block)->end; at++) {
      PtxStatement *statement = &flow->work->body.items[at];
      PtxSpace space = (*block)->is_live ? narrower_space(narrower, at) : PTX_GENERIC;
      if (space) narrow_access(narrower, statement, space);
      if ((*block)->is_live) add_companion(narrower, at);
      builder_add(&narrower->builder, *statement);
      if ((*block)->is_live) add_loaded_companions(narrower, at);
    }
  }
  flow->work->body = narrower->builder.body;
}

bool narrow_spaces(FunctionWork *work) {
  Narrower narrower = {0};
  bool found = flow_open(&narrower.flow, work) && (narrower.facts = find_facts(&narrower.flow)) &&
               finds_work(&narrower);
  if (found) narrow_all(&narrower);
  flow_close(&narrower.flow);
  return found;
}
