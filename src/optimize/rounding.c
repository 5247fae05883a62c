// ptxas fuses a product and a sum unless one of them says .rn. But it first drops a product
// with 1.0 even if that says .rn, and then fuses what it stood between. A call used to prevent
// this. So a product that leads to an instruction with .rn comes to say .rn itself.
#include "optimize/private.h"

typedef struct Rounder {
  Flow flow;
  bool *is_seen; // By value
  VEC(Value) pending;
} Rounder;

// With a factor that is written out and is not 1 or -1, a product cannot be dropped.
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
  const Traffic *traffic = rounder->flow.traffic[at];
  for (size_t i = 0; traffic && i < rounder->flow.work->body.items[at].count; i++)
    add_value(rounder, traffic[i].read);
}

// A product that may itself be dropped passes the need on, as a move does.
static void follow(Rounder *rounder, Origin origin) {
  for (size_t i = 0; origin.phi && i < origin.phi->block->in.count; i++)
    add_value(rounder, origin.phi->inputs[i]);
  if (origin.phi) return;
  Work *work = rounder->flow.work;
  PtxStatement *statement = &work->body.items[origin.statement];
  if (is_free_product(statement))
    statement->opcode = opcode_named(work, "mul.rn.%s", str_after(statement->opcode->text, "mul."));
  if (must_round(statement) || ptx_is(statement, PTX_MOV) || ptx_is(statement, PTX_NEG) ||
      ptx_is(statement, PTX_SELP))
    add_inputs(rounder, origin.statement);
}

bool keep_rounding(Work *work) {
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
