// Runs the passes over one function, in their order. runner_improve is that list, and a new pass is
// added there.
#include "optimize/private.h"

enum {
  ROUND_LIMIT = 16,
  UNROLLING_LIMIT = 30000, // Statements that unrolling may add to one function
};

bool pass_is_wanted(const Ptx *ptx, const char *name) {
  return !ptx->only_passes || str_listed(name, ptx->only_passes);
}

// In a test, verifies the function after a pass, and makes any fault the problem of the whole job.
static void check(PassRunner *runner, const char *pass) {
  Ptx *ptx = runner->work.ptx;
  if (!ptx->verifies || ptx->problem) return;
  const char *fault =
      verify(&runner->verifier, &runner->work, str_listed(pass, "lower inline promote"));
  if (fault)
    ptx->problem = str_format(ptx->arena, "after the pass `%s`, in `%s`: %s", pass,
                              runner->work.function->symbol->name, fault);
}

typedef bool Pass(FunctionWork *work);

// Runs one pass, unless a test has asked for others only. Returns true if the pass may have changed
// something.
static bool run(PassRunner *runner, const char *name, Pass *pass) {
  if (!pass_is_wanted(runner->work.ptx, name)) return false;
  bool changed = pass(&runner->work);
  check(runner, name);
  return changed;
}

// Leads from a function's work to its runner, for the passes that need more than their own
// function.
static PassRunner *runner_of(FunctionWork *work) { return (PassRunner *)work; }

void runner_open(PassRunner *runner, Inliner *inliner, PtxFunction *function, Optimized *result) {
  Program *program = inliner->graph.program;
  *runner = (PassRunner){.inliner = inliner,
                         .arena = {.on_exhausted = program->ptx->arena->on_exhausted},
                         .work = {program->ptx, &runner->arena, function, .result = result},
                         .unrolling_room = UNROLLING_LIMIT};
  bool is_as_read = !info_of(&inliner->graph, function)->is_lowered;
  lower_function(&runner->work, program);
  if (is_as_read) lines_lower(&runner->work);
  check(runner, "lower");
  // The layout of the frame can be trusted only in the compiler's own code, and not after inlining.
  if (is_as_read) run(runner, "frame", split_frame);
}

// The body is copied to the lasting arena, since the runner's own is about to be freed.
void runner_close(PassRunner *runner) {
  FunctionWork *work = &runner->work;
  tidy_labels(work);
  check(runner, "labels");
  Arena *arena = work->ptx->arena;
  size_t count = work->body.count;
  PtxStatements body = {arena_array(arena, PtxStatement, count), count, count};
  Renaming renaming = {.arena = arena, .scratch = work->arena};
  vec_each(statement, &work->body) body.items[statement_at] = renaming_copy(&renaming, statement);
  work->function->body = body;
  FunctionInfo *info = info_of(&runner->inliner->graph, work->function);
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

// Inlines calls, after lowering each callee that has had no reason to be lowered yet.
static bool inline_callees(FunctionWork *work) {
  PassRunner *runner = runner_of(work);
  vec_each(statement, &runner->work.body) {
    PtxFunction *callee = direct_callee(statement);
    if (!callee || !can_inline(runner->inliner, callee) ||
        info_of(&runner->inliner->graph, callee)->is_lowered)
      continue;
    PassRunner lowering;
    runner_open(&lowering, runner->inliner, callee, runner->work.result);
    runner_close(&lowering);
  }
  return inline_calls(runner->inliner, &runner->work);
}

static bool unroll_within_budget(FunctionWork *work) {
  PassRunner *runner = runner_of(work);
  size_t *budget = &runner->inliner->budget, *room = &runner->unrolling_room;
  size_t before = runner->work.body.count;
  if (!unroll_loops(&runner->work, before + (*room < *budget ? *room : *budget))) return false;
  size_t added = runner->work.body.count > before ? runner->work.body.count - before : 0;
  *room -= added < *room ? added : *room;
  *budget -= added < *budget ? added : *budget;
  return true;
}

static bool run_simplify(PassRunner *runner) { return run(runner, "simplify", simplify); }
static bool run_promote(PassRunner *runner) { return run(runner, "promote", promote_slots); }

static bool run_inline(PassRunner *runner) {
  if (!run(runner, "inline", inline_callees)) return false;
  run_promote(runner);
  return true;
}

// Runs the passes that can open the way for each other. A promoted slot may have held the address
// of a second slot, a loop's length, an index into a table, or a function to call. Returns true if
// another round may find more.
static bool run_round(PassRunner *runner) {
  const CallGraph *graph = &runner->inliner->graph;
  FunctionWork *work = &runner->work;
  run_simplify(runner);
  if (run_promote(runner)) return true;
  bool called_indirectly = info_of(graph, work->function)->calls_indirectly;
  note_calls(graph, work->function, &work->body);
  return (called_indirectly && run_inline(runner)) || run(runner, "unroll", unroll_within_budget);
}

void runner_widen(PassRunner *runner) {
  if (!run(runner, "widen", widen_accesses)) return;
  run(runner, "bytes", rejoin_bytes);
  run_simplify(runner);
}

void runner_improve(PassRunner *runner) {
  run(runner, "arguments", name_arguments);
  if (!run_inline(runner)) run_promote(runner);
  for (unsigned round = 0; round < ROUND_LIMIT && run_round(runner);) round++;
  if (run(runner, "tails", loop_tail_calls) && run_promote(runner)) run_simplify(runner);
  if (run(runner, "tables", fold_loads)) run_simplify(runner);
  if (run(runner, "spaces", narrow_spaces)) run_simplify(runner);
  if (run(runner, "hoist", hoist_objects) && run_promote(runner)) run_simplify(runner);
  if (run(runner, "forward", forward_accesses)) run_simplify(runner);
  runner_widen(runner);
  run(runner, "divide", replace_divisions);
  run(runner, "rounding", keep_rounding);
  run(runner, "invariants", move_invariants);
  run(runner, "repeats", reuse_results);
  run(runner, "votes", guard_votes);
}
