// The steps over a whole program. improve.c has the passes over one function.
#include "optimize/optimize.h"

#include "format/cubin.h"
#include "optimize/arguments.h"
#include "optimize/improve.h"
#include "optimize/tables.h"

// Inlining and unrolling may copy this many statements for each one that was read, and this many
// more. So time and memory stay in step with the program.
enum { GROWTH = 8, GROWTH_AT_LEAST = 400000 };

typedef struct Optimizer {
  Program program;
  Inliner inliner;
  Optimized *result;
  Arena scratch;
  PtxSymbols order; // What the program keeps, callees first
} Optimizer;

static FunctionInfo *info(const Optimizer *optimizer, const PtxFunction *function) {
  return info_of(&optimizer->inliner.graph, function);
}

static void improve(Optimizer *optimizer, PtxFunction *function) {
  const FunctionInfo *known = info(optimizer, function);
  if (!known->is_understood || (known->has_fixed_stack && !function->is_kernel &&
                                optimizer->program.surroundings->spares_recursion))
    return;
  Job job;
  job_open(&job, &optimizer->inliner, function, optimizer->result);
  job_improve(&job);
  job_close(&job);
}

static bool has_calls(const PtxStatements *body) {
  vec_each(statement, body) {
    if (ptx_is(statement, PTX_CALL)) return true;
  }
  return false;
}

static void understand(Optimizer *optimizer, const PtxFunction *function) {
  Arena *arena = optimizer->program.ptx->arena;
  const char *obstacle = function_obstacle(function);
  if (obstacle &&
      (!function->is_kernel || has_calls(&function->body) || optimizer->program.ptx->only_passes))
    vec_push(arena, &optimizer->result->left_alone,
             str_format(arena, "`%s`, for its `%.60s`",
                        device_symbol_title(arena, function->symbol->name), obstacle));
  info(optimizer, function)->is_understood = !obstacle;
}

static void survey(Optimizer *optimizer) {
  optimizer->order = program_order(&optimizer->program, &optimizer->scratch);
  optimizer->inliner = (Inliner){
      call_graph_of(&optimizer->program, &optimizer->scratch, &optimizer->order), GROWTH_AT_LEAST};
  vec_each(symbol, &optimizer->order) {
    const PtxFunction *function = (*symbol)->function;
    if (!function || !function->has_body) continue;
    optimizer->inliner.budget += GROWTH * function->body.count;
    understand(optimizer, function);
  }
  find_tables(&optimizer->program, &optimizer->scratch, &optimizer->order);
}

// A function with nothing to inline is left as the compiler made it, unless a pass is being tested.
static void inline_callees_first(Optimizer *optimizer) {
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || !function->has_body) continue;
    note_calls(&optimizer->inliner.graph, function, &function->body);
    if (optimizer->program.ptx->only_passes ||
        has_inlinable_call(&optimizer->inliner, &function->body))
      improve(optimizer, function);
    info(optimizer, function)->is_done = true;
  }
  optimizer->order = program_order(&optimizer->program, &optimizer->scratch);
}

static size_t count_generic_accesses(const PtxStatements *body) {
  size_t count = 0;
  vec_each(statement, body) count += access_address(statement) && !statement->opcode->space;
  return count;
}

static void narrow_arguments(Optimizer *optimizer) {
  if (!pass_is_wanted(optimizer->program.ptx, "arguments")) return;
  PassedFacts arguments =
      arguments_open(&optimizer->inliner.graph, &optimizer->scratch, &optimizer->order);
  for (PtxFunction *caller; (caller = arguments_next(&arguments));) {
    Job job;
    job_open(&job, &optimizer->inliner, caller, optimizer->result);
    arguments_note(&arguments, &job.work);
    job_close(&job);
  }
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || !has_known_arguments(function)) continue;
    size_t before = count_generic_accesses(&function->body);
    improve(optimizer, function);
    optimizer->result->narrowed += count_generic_accesses(&function->body) < before;
  }
  optimizer->order = program_order(&optimizer->program, &optimizer->scratch);
}

// In relocatable code, ptxas 12.9 to 13.5 take the arguments of a function that calls itself to be
// the same in all threads of a warp. The threads then return apart, and the first overwrite the
// uniform registers of the rest, of which an optimised caller uses many. A function whose address
// is taken is not misjudged.
static void guard_recursion(Optimizer *optimizer) {
  if (!optimizer->program.surroundings->exist) return;
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (function && !function->is_kernel)
      function->names_itself = info(optimizer, function)->is_recursive;
  }
}

static void raise_functions(Optimizer *optimizer) {
  Optimized *result = optimizer->result;
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function) continue;
    const FunctionInfo *known = info(optimizer, function);
    result->calls_indirectly |= known->calls_indirectly;
    result->has_recursion |= known->is_recursive;
    if (known->is_lowered) raise_function(&optimizer->program, function);
  }
}

bool ptx_optimize(Ptx *ptx, const PtxUnits *units, const Surroundings *surroundings,
                  Optimized *result) {
  *result = (Optimized){0};
  Optimizer optimizer = {.program = {.ptx = ptx, .surroundings = surroundings},
                         .result = result,
                         .scratch = {.on_exhausted = ptx->arena->on_exhausted}};
  ptx->problem = NULL;
  if (!program_merge(&optimizer.program, units)) return false;
  survey(&optimizer);
  inline_callees_first(&optimizer);
  narrow_arguments(&optimizer);
  guard_recursion(&optimizer);
  raise_functions(&optimizer);
  program_emit(&optimizer.program, &optimizer.order, result);
  arena_free(&optimizer.scratch);
  return !ptx->problem;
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
