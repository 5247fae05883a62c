// Which functions are improved, and in what order. improve.h has the passes over one of them.
#include "optimize/private.h"

typedef struct Rounds {
  Inliner *inliner;
  CallGraph *graph;
  Program *program;
  Arena *arena;
  PtxSymbols *order;
  Optimized *result;
} Rounds;

static void apply(Rounds *rounds, PtxFunction *function, void (*passes)(Job *)) {
  if (!may_change(rounds->graph, function)) return;
  Job job;
  job_open(&job, rounds->inliner, function, rounds->result);
  passes(&job);
  job_close(&job);
}

// A function with nothing to inline is left as the compiler made it, but for what -dc hid from the
// compiler. A test of passes runs them on every function.
static void inline_callees_first(Rounds *rounds) {
  vec_each(symbol, rounds->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || !function->has_body) continue;
    note_calls(rounds->graph, function, &function->body);
    if (rounds->program->ptx->only_passes || has_inlinable_call(rounds->inliner, &function->body))
      apply(rounds, function, job_improve);
    else if (may_widen(&function->body))
      apply(rounds, function, job_widen);
    info_of(rounds->graph, function)->is_done = true;
  }
}

// All callees change before any caller does, since a function may be both.
static void pass_by_value(Rounds *rounds) {
  ByValue plan = by_value_plan(rounds->graph, rounds->arena, rounds->order);
  vec_each(callee, &plan.callees) {
    Job job;
    job_open(&job, rounds->inliner, (*callee)->function, rounds->result);
    by_value_receive(&plan, &job.work);
    job_close(&job);
    rounds->result->narrowed++;
  }
  vec_each(symbol, rounds->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || !by_value_concerns(&plan, function)) continue;
    Job job;
    job_open(&job, rounds->inliner, function, rounds->result);
    by_value_send(&plan, &job.work);
    job_improve(&job);
    job_close(&job);
  }
}

static size_t count_generic_accesses(const PtxStatements *body) {
  size_t count = 0;
  vec_each(statement, body) count += access_address(statement) && !statement->opcode->space;
  return count;
}

static void narrow_arguments(Rounds *rounds) {
  PassedFacts arguments = arguments_open(rounds->graph, rounds->arena, rounds->order);
  for (PtxFunction *caller; (caller = arguments_next(&arguments));) {
    Job job;
    job_open(&job, rounds->inliner, caller, rounds->result);
    arguments_note(&arguments, &job.work);
    job_close(&job);
  }
  vec_each(symbol, rounds->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || !has_known_arguments(function)) continue;
    size_t before = count_generic_accesses(&function->body);
    apply(rounds, function, job_improve);
    rounds->result->narrowed += count_generic_accesses(&function->body) < before;
  }
}

void improve_functions(Inliner *inliner, Arena *arena, PtxSymbols *order, Optimized *result) {
  Program *program = inliner->graph.program;
  Rounds rounds = {inliner, &inliner->graph, program, arena, order, result};
  inline_callees_first(&rounds);
  *order = program_order(program, arena);
  if (pass_is_wanted(program->ptx, "values")) pass_by_value(&rounds);
  if (pass_is_wanted(program->ptx, "arguments")) narrow_arguments(&rounds);
  *order = program_order(program, arena);
}
