// The pass `rounding` avoids a fault of ptxas. ptxas fuses a product and a sum unless one of them
// says .rn. But it first drops a product with 1.0 even if that says .rn, and then fuses the two
// instructions on either side of it. Before inlining, a call stood in the way. So this pass adds
// .rn to each product that leads to an instruction with .rn.
#include "optimize/private.h"

typedef struct Rounder {
  Flow flow;
  bool *is_seen; // By value
  VEC(Value) pending;
} Rounder;

// Returns true for an instruction with .rn that ptxas might drop. It cannot drop a product with a
// literal factor other than 1 or -1.
static bool must_round(const PtxStatement *statement) {
  if (statement->kind != PTX_INSTRUCTION || statement->opcode->type < PTX_F32 ||
      !str_listed(statement->opcode->text, "mul.rn.* add.rn.* sub.rn.*"))
    return false;
  const char *factor =
      ptx_is(statement, PTX_MUL) ? statement->operands[ptx_arity(statement) - 1].text : NULL;
  return !factor ||
         str_listed(factor, "0f3F800000 0fBF800000 0d3FF0000000000000 0dBFF0000000000000");
}

static bool is_free_product(const PtxStatement *statement) {
  return ptx_is(statement, PTX_MUL) &&
         str_listed(statement->opcode->text, "mul.f32 mul.ftz.f32 mul.f64");
}

static void add_value(Rounder *rounder, Value value) {
  if (!value || rounder->is_seen[value]) return;
  rounder->is_seen[value] = true;
  vec_push(&rounder->flow.arena, &rounder->pending, value);
}

static void add_inputs(Rounder *rounder, size_t at) {
  const OperandValues *values = rounder->flow.values[at];
  for (size_t i = 0; values && i < rounder->flow.work->body.items[at].count; i++)
    add_value(rounder, values[i].read);
}

// Adds .rn to the product that made a value. The search goes on through phis, moves, negations,
// selections, and products that may be dropped themselves.
static void follow(Rounder *rounder, ValueOrigin origin) {
  for (size_t i = 0; origin.phi && i < origin.phi->block->in.count; i++)
    add_value(rounder, origin.phi->inputs[i]);
  if (origin.phi) return;
  FunctionWork *work = rounder->flow.work;
  PtxStatement *statement = &work->body.items[origin.statement];
  if (is_free_product(statement))
    statement->opcode = opcode_named(work, "mul.rn.%s", str_after(statement->opcode->text, "mul."));
  if (must_round(statement) || ptx_is(statement, PTX_MOV) ||
      RULE_IF("rounded-negation", ptx_is(statement, PTX_NEG)) || ptx_is(statement, PTX_SELP))
    add_inputs(rounder, origin.statement);
}

bool keep_rounding(FunctionWork *work) {
  bool rounds = false, may_fuse = false;
  vec_each(statement, &work->body) {
    rounds |= must_round(statement);
    may_fuse |= is_free_product(statement);
  }
  if (!rounds || !may_fuse) return false;
  Rounder rounder = {0};
  if (flow_open(&rounder.flow, work)) {
    rounder.is_seen = arena_array(&rounder.flow.arena, bool, rounder.flow.origins.count);
    vec_each(statement, &work->body) {
      if (must_round(statement)) add_inputs(&rounder, statement_at);
    }
    while (rounder.pending.count)
      follow(&rounder, rounder.flow.origins.items[rounder.pending.items[--rounder.pending.count]]);
  }
  flow_close(&rounder.flow);
  return true;
}
