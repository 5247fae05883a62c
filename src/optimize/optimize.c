// The order of the passes.
#include "format/cubin.h"
#include "optimize/inline.h"

#include <string.h>

enum {
  ROUND_LIMIT = 16,
  // Inlining and unrolling may copy this many statements for each one that was read, and this many
  // more.
  GROWTH = 8,
  GROWTH_AT_LEAST = 400000,
  UNROLLING_LIMIT = 30000, // Statements that unrolling may add to one function
};

typedef struct Optimizer {
  Program program;
  Inliner inliner;
  Optimized *result;
} Optimizer;

// Moves the body out of the work's arena.
static void finish_work(Optimizer *optimizer, Work *work) {
  Arena *arena = work->ptx->arena;
  size_t count = work->body.count;
  PtxStatements body = {arena_array(arena, PtxStatement, count), count, count};
  body_link_copies(arena, &work->body);
  vec_each(statement, &work->body) body.items[statement_at] = statement_copy(arena, statement);
  work->function->body = body;
  FunctionInfo *info = info_of(&optimizer->inliner, work->function);
  info->is_lowered = true;
  info->weight = body_weight(&body);
  info->frame = body_frame(work->arena, &body);
  arena_free(work->arena);
}

static Work start_work(Optimizer *optimizer, Arena *arena, PtxFunction *function) {
  Ptx *ptx = optimizer->program.ptx;
  *arena = (Arena){.on_exhausted = ptx->arena->on_exhausted};
  Work work = {.ptx = ptx, .arena = arena, .function = function, .result = optimizer->result};
  lower_function(&work, &optimizer->program);
  return work;
}

// Lowers the callees that could be inlined. False if there are none.
static bool prepare_callees(Optimizer *optimizer, const PtxStatements *body) {
  bool found = false;
  vec_each(statement, body) {
    PtxFunction *callee = direct_callee(statement);
    if (!callee || !can_inline(&optimizer->inliner, callee)) continue;
    found = true;
    if (info_of(&optimizer->inliner, callee)->is_lowered) continue;
    Arena arena;
    Work work = start_work(optimizer, &arena, callee);
    tidy_labels(&work);
    finish_work(optimizer, &work);
  }
  return found;
}

// Callees have their turn first, so a call that leads to a later turn closes a cycle.
static void note_calls(Optimizer *optimizer, FunctionInfo *info, const PtxStatements *body) {
  info->calls_indirectly = false;
  vec_each(statement, body) {
    if (!ptx_is(statement, PTX_CALL)) continue;
    const PtxFunction *callee = direct_callee(statement);
    const FunctionInfo *known = callee ? info_of(&optimizer->inliner, callee) : NULL;
    info->calls_indirectly |= !known || known->calls_indirectly;
    if (!known || !callee->has_body) continue;
    size_t latest = known->is_done ? known->latest : known->turn;
    if (latest > info->latest) info->latest = latest;
    info->reaches_recursion |= latest != 0;
  }
  info->is_recursive = info->latest >= info->turn;
}

static bool unroll_within_budget(Optimizer *optimizer, Work *work, size_t *room) {
  size_t *budget = &optimizer->inliner.budget, before = work->body.count;
  if (!unroll_loops(work, before + (*room < *budget ? *room : *budget))) return false;
  size_t added = work->body.count > before ? work->body.count - before : 0;
  *room -= added < *room ? added : *room;
  *budget -= added < *budget ? added : *budget;
  return true;
}

// Each step can open the way for another: a promoted slot may have held the address of a second
// slot, a loop's length, or a function to call.
static void improve(Optimizer *optimizer, Work *work) {
  FunctionInfo *info = info_of(&optimizer->inliner, work->function);
  size_t room = UNROLLING_LIMIT;
  inline_calls(&optimizer->inliner, work);
  promote_slots(work);
  for (unsigned round = 0; round < ROUND_LIMIT; round++) {
    simplify(work);
    if (promote_slots(work)) continue;
    bool called_indirectly = info->calls_indirectly;
    note_calls(optimizer, info, &work->body);
    if (called_indirectly && prepare_callees(optimizer, &work->body) &&
        inline_calls(&optimizer->inliner, work))
      promote_slots(work);
    else if (!unroll_within_budget(optimizer, work, &room))
      break;
  }
  if (narrow_spaces(work)) simplify(work);
  if (hoist_objects(work) && promote_slots(work)) simplify(work);
  if (forward_accesses(work, PTX_GLOBAL)) simplify(work);
  if (forward_accesses(work, PTX_SHARED)) simplify(work);
  replace_divisions(work);
  move_invariants(work);
  reuse_results(work);
  tidy_labels(work);
}

static bool has_calls(const PtxStatements *body) {
  vec_each(statement, body) {
    if (ptx_is(statement, PTX_CALL)) return true;
  }
  return false;
}

// A function with nothing to inline is left as the compiler made it.
static void optimize_function(Optimizer *optimizer, PtxFunction *function) {
  Arena *arena = optimizer->program.ptx->arena;
  FunctionInfo *info = info_of(&optimizer->inliner, function);
  const char *obstacle = function_obstacle(function);
  if (obstacle && (!function->is_kernel || has_calls(&function->body)))
    vec_push(arena, &optimizer->result->left_alone,
             str_format(arena, "`%s`, for its `%.60s`",
                        device_symbol_title(arena, function->symbol->name), obstacle));
  info->is_understood = !obstacle;
  note_calls(optimizer, info, &function->body);
  if (info->is_understood && prepare_callees(optimizer, &function->body)) {
    Arena scratch;
    Work work = start_work(optimizer, &scratch, function);
    improve(optimizer, &work);
    finish_work(optimizer, &work);
  }
  info->is_done = true;
}

static void survey(Optimizer *optimizer, Arena *scratch, const PtxSymbols *order) {
  Inliner *inliner = &optimizer->inliner;
  *inliner = (Inliner){.program = &optimizer->program, .budget = GROWTH_AT_LEAST};
  inliner->functions = arena_array(scratch, FunctionInfo, optimizer->program.symbols.count);
  vec_each(symbol, order) {
    inliner->functions[(*symbol)->index].turn = symbol_at + 1;
    if ((*symbol)->function) inliner->budget += GROWTH * (*symbol)->function->body.count;
    PtxSymbols references = symbol_references(scratch, *symbol);
    vec_each(reference, &references) inliner->functions[(*reference)->index].references++;
  }
}

bool ptx_optimize(Ptx *ptx, const PtxUnits *units, const Surroundings *surroundings,
                  Optimized *result) {
  *result = (Optimized){0};
  Optimizer optimizer = {.program = {.ptx = ptx, .surroundings = surroundings}, .result = result};
  if (!program_merge(&optimizer.program, units)) return false;
  Arena scratch = {.on_exhausted = ptx->arena->on_exhausted};
  PtxSymbols order = program_order(&optimizer.program, &scratch);
  survey(&optimizer, &scratch, &order);
  vec_each(symbol, &order) {
    PtxFunction *function = (*symbol)->function;
    if (function && function->has_body) optimize_function(&optimizer, function);
  }
  order = program_order(&optimizer.program, &scratch);
  vec_each(symbol, &order) {
    PtxFunction *function = (*symbol)->function;
    if (!function) continue;
    const FunctionInfo *info = info_of(&optimizer.inliner, function);
    result->calls_indirectly |= info->calls_indirectly;
    result->enters_recursion |=
        !function->is_kernel && info->reaches_recursion && !info->is_recursive;
    if (info->is_lowered) raise_function(&optimizer.program, function);
  }
  program_emit(&optimizer.program, &order, result);
  arena_free(&scratch);
  return true;
}

bool ptx_has_bounds(const PtxFunction *kernel) {
  const char *directives = kernel->directives;
  return strstr(directives, ".maxntid") || strstr(directives, ".reqntid") ||
         strstr(directives, ".maxnreg");
}

void ptx_limit_registers(Ptx *ptx, PtxFunction *kernel, unsigned registers) {
  kernel->directives = str_format(ptx->arena, "%s\n.maxnreg %u", kernel->directives, registers);
}

const char *ptx_optimize_text(Arena *arena, Span text, const char **problem) {
  Ptx ptx = {.arena = arena};
  PtxUnit *unit = ptx_parse(&ptx, text);
  if (unit) ptx.problem = ptx_unit_obstacle(arena, unit);
  Optimized result;
  bool done =
      !ptx.problem && ptx_optimize(&ptx, &(PtxUnits){&unit, 1, 1}, &(Surroundings){0}, &result);
  *problem = ptx.problem;
  if (!done) return NULL;
  Buffer out = {.arena = arena};
  ptx_print(&out, &result.unit);
  return buffer_text(&out);
}
