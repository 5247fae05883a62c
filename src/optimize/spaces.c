// A function that takes a pointer has to use generic loads and stores, and ptxas does not narrow
// them. After inlining it is often plain which state space the pointer is in.
//
// A generic address is a global one as it stands. For the other spaces, each register that holds
// such an address gets a twin, which follows the same arithmetic within the space.
#include "optimize/private.h"

typedef struct Narrower {
  Flow flow;
  Fact *facts;
  Builder builder;
  PtxSymbol **twins; // By a register's index
} Narrower;

static bool has_twin(Fact fact) {
  return fact_points(fact) && fact.is_generic && fact.space > PTX_GLOBAL;
}

static PtxSymbol *twin_of(Narrower *narrower, const PtxSymbol *symbol) {
  PtxSymbol **twin = &narrower->twins[symbol->index];
  return *twin ? *twin : (*twin = new_register(narrower->flow.work, PTX_B64));
}

// The space that the access at `at` can be narrowed to, or PTX_GENERIC.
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
  if (opcode->is_ordered || (fact.space != PTX_LOCAL && opcode->operation != PTX_LD))
    return PTX_GENERIC;
  return fact.space;
}

static void narrow_access(Narrower *narrower, PtxStatement *statement, PtxSpace space) {
  Work *work = narrower->flow.work;
  PtxOperand *address = access_address(statement);
  PtxSymbol *generic = address->symbol;
  // A twin of an argument would have to be saved at each level of a recursion.
  bool converts_here =
      space == PTX_GLOBAL || (space == PTX_LOCAL && has_known_arguments(work->function));
  address->symbol = converts_here ? new_register(work, PTX_B64) : twin_of(narrower, generic);
  if (converts_here)
    emit(&narrower->builder, opcode_named(work, "cvta.to.%s.u64", ptx_space_name(space)),
         operand_of(address->symbol), operand_of(generic));
  statement->opcode = opcode_in_space(work, statement->opcode, space);
}

// It goes first, since the instruction may overwrite one of its own inputs.
static void add_twin(Narrower *narrower, size_t at) {
  Flow *flow = &narrower->flow;
  const PtxStatement *statement = &flow->work->body.items[at];
  if (statement->kind != PTX_INSTRUCTION || statement->opcode->operation < PTX_MOV ||
      !has_twin(narrower->facts[flow->traffic[at][0].written]) ||
      guard_truth(flow, narrower->facts, at) == TRUTH_FALSE)
    return;
  PtxStatement twin = statement_copy(flow->work->arena, statement);
  bool converts = ptx_is(statement, PTX_CVTA);
  if (converts) twin.opcode = opcode_named(flow->work, "mov.u64");
  for (size_t i = 0; i < ptx_arity(&twin); i++) {
    PtxOperand *operand = &twin.operands[i];
    if (i == 0 || (!converts && ptx_is_register(operand) &&
                   has_twin(narrower->facts[flow->traffic[at][i].read])))
      operand->symbol = twin_of(narrower, operand->symbol);
  }
  builder_add(&narrower->builder, twin);
}

// A pointer that the callers pass is converted once, where it is loaded.
static void add_loaded_twins(Narrower *narrower, size_t at) {
  Flow *flow = &narrower->flow;
  const PtxStatement *statement = &flow->work->body.items[at];
  for (size_t i = 0; ptx_is(statement, PTX_LD) && i < statement->count; i++) {
    Fact fact = narrower->facts[flow->traffic[at][i].written];
    PtxSymbol *generic = statement->operands[i].symbol;
    if (has_twin(fact))
      emit(&narrower->builder,
           opcode_named(flow->work, "cvta.to.%s.u64", ptx_space_name(fact.space)),
           operand_of(twin_of(narrower, generic)), operand_of(generic));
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
  narrower->twins = arena_array(&flow->arena, PtxSymbol *, flow->register_count);
  vec_each(block, &flow->blocks) {
    for (size_t at = (*block)->first; at < (*block)->end; at++) {
      PtxStatement *statement = &flow->work->body.items[at];
      PtxSpace space = (*block)->is_live ? narrower_space(narrower, at) : PTX_GENERIC;
      if (space) narrow_access(narrower, statement, space);
      if ((*block)->is_live) add_twin(narrower, at);
      builder_add(&narrower->builder, *statement);
      if ((*block)->is_live) add_loaded_twins(narrower, at);
    }
  }
  flow->work->body = narrower->builder.body;
}

bool narrow_spaces(Work *work) {
  Narrower narrower = {0};
  bool found = flow_open(&narrower.flow, work) && (narrower.facts = find_facts(&narrower.flow)) &&
               finds_work(&narrower);
  if (found) narrow_all(&narrower);
  flow_close(&narrower.flow);
  return found;
}
