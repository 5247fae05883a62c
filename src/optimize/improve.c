// The passes over one function, in their order.
#include "optimize/private.h"

enum {
  ROUND_LIMIT = 16,
  UNROLLING_LIMIT = 30000, // Statements that unrolling may add to one function
};

bool pass_is_wanted(const Ptx *ptx, const char *name) {
  return !ptx->only_passes || str_listed(name, ptx->only_passes);
}

static void check(Job *job, const char *pass) {
  Ptx *ptx = job->work.ptx;
  if (!ptx->verifies || ptx->problem) return;
  const char *fault = verify(&job->verifier, &job->work, str_listed(pass, "lower inline promote"));
  if (fault)
    ptx->problem = str_format(ptx->arena, "after the pass `%s`, in `%s`: %s", pass,
                              job->work.function->symbol->name, fault);
}

typedef bool Pass(Work *work);

// True if the pass ran and may have changed something.
static bool run(Job *job, const char *name, Pass *pass) {
  if (!pass_is_wanted(job->work.ptx, name)) return false;
  bool changed = pass(&job->work);
  check(job, name);
  return changed;
}

// For the passes that need more than their function.
static Job *job_of(Work *work) { return (Job *)work; }

void job_open(Job *job, Inliner *inliner, PtxFunction *function, Optimized *result) {
  Program *program = inliner->graph.program;
  *job = (Job){.inliner = inliner,
               .arena = {.on_exhausted = program->ptx->arena->on_exhausted},
               .work = {program->ptx, &job->arena, function, .result = result},
               .unrolling_room = UNROLLING_LIMIT};
  bool is_as_read = !info_of(&inliner->graph, function)->is_lowered;
  lower_function(&job->work, program);
  if (is_as_read) lines_lower(&job->work);
  check(job, "lower");
  // What the compiler's frame shows holds only for the compiler's own code.
  if (is_as_read) run(job, "frame", split_frame);
}

// Moves the body out of the job's arena.
void job_close(Job *job) {
  Work *work = &job->work;
  tidy_labels(work);
  check(job, "labels");
  Arena *arena = work->ptx->arena;
  size_t count = work->body.count;
  PtxStatements body = {arena_array(arena, PtxStatement, count), count, count};
  Renaming renaming = {.arena = arena, .scratch = work->arena};
  vec_each(statement, &work->body) body.items[statement_at] = renaming_copy(&renaming, statement);
  work->function->body = body;
  FunctionInfo *info = info_of(&job->inliner->graph, work->function);
  info->is_lowered = true;
  measure_function(info, work->arena, work->function);
  arena_free(work->arena);
}

bool has_inlinable_call(const Inliner *inliner, const PtxStatements *body) {
  vec_each(statement, body) {
    const PtxFunction *callee = direct_callee(statement);
    if (callee && can_inline(inliner, callee)) return true;
  }
  return false;
}

static bool inline_callees(Work *work) {
  Job *job = job_of(work);
  vec_each(statement, &job->work.body) {
    PtxFunction *callee = direct_callee(statement);
    if (!callee || !can_inline(job->inliner, callee) ||
        info_of(&job->inliner->graph, callee)->is_lowered)
      continue;
    Job lowering;
    job_open(&lowering, job->inliner, callee, job->work.result);
    job_close(&lowering);
  }
  return inline_calls(job->inliner, &job->work);
}

static bool unroll_within_budget(Work *work) {
  Job *job = job_of(work);
  size_t *budget = &job->inliner->budget, *room = &job->unrolling_room;
  size_t before = job->work.body.count;
  if (!unroll_loops(&job->work, before + (*room < *budget ? *room : *budget))) return false;
  size_t added = job->work.body.count > before ? job->work.body.count - before : 0;
  *room -= added < *room ? added : *room;
  *budget -= added < *budget ? added : *budget;
  return true;
}

static bool run_simplify(Job *job) { return run(job, "simplify", simplify); }
static bool run_promote(Job *job) { return run(job, "promote", promote_slots); }

static bool run_inline(Job *job) {
  if (!run(job, "inline", inline_callees)) return false;
  run_promote(job);
  return true;
}

// Each step can open the way for another: a promoted slot may have held the address of a second
// slot, a loop's length, an index into a table, or a function to call. True if one did something.
static bool run_round(Job *job) {
  const CallGraph *graph = &job->inliner->graph;
  Work *work = &job->work;
  run_simplify(job);
  if (run_promote(job)) return true;
  bool called_indirectly = info_of(graph, work->function)->calls_indirectly;
  note_calls(graph, work->function, &work->body);
  return (called_indirectly && run_inline(job)) || run(job, "unroll", unroll_within_budget);
}

void job_widen(Job *job) {
  if (!run(job, "widen", widen_accesses)) return;
  run(job, "bytes", rejoin_bytes);
  run_simplify(job);
}

void job_improve(Job *job) {
  run(job, "arguments", name_arguments);
  if (!run_inline(job)) run_promote(job);
  for (unsigned round = 0; round < ROUND_LIMIT && run_round(job);) round++;
  if (run(job, "tails", loop_tail_calls) && run_promote(job)) run_simplify(job);
  if (run(job, "tables", fold_loads)) run_simplify(job);
  if (run(job, "spaces", narrow_spaces)) run_simplify(job);
  if (run(job, "hoist", hoist_objects) && run_promote(job)) run_simplify(job);
  if (run(job, "forward", forward_accesses)) run_simplify(job);
  job_widen(job);
  run(job, "divide", replace_divisions);
  run(job, "rounding", keep_rounding);
  run(job, "invariants", move_invariants);
  run(job, "repeats", reuse_results);
  run(job, "votes", guard_votes);
}
