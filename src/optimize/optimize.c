// The steps over a whole program. improve.c has the passes over one function.
#include "optimize/private.h"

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

// By the usual convention a function saves half of the registers above the first 16 if it uses
// them. So a recursive function either skips those, which costs the kernel registers, or saves them
// at each level, which costs stack. From PTX 9.0 on it can have a convention of its own, by which
// only what is live across a call is saved. That pays for what guard_recursion adds to its frame.
//
// A function of the usual convention that calls such a one saves over a hundred registers. So
// either all the functions that lead to a recursion change, or none does.
static void lighten_recursion(Optimizer *optimizer) {
  const Surroundings *surroundings = optimizer->program.surroundings;
  if (!surroundings->exist || surroundings->keeps_convention) return;
  enum { FIRST_VERSION = 9, FIRST_ARCH = 80 };
  const PtxUnit *header = &optimizer->program.header;
  Arch arch = {0};
  if (header->major < FIRST_VERSION || !arch_parse(header->target, &arch) ||
      arch.number < FIRST_ARCH)
    return;
  PtxSymbols changing = {0};
  const bool *is_closed =
      find_closed_functions(&optimizer->inliner.graph, &optimizer->scratch, &optimizer->order);
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || function->is_kernel || !info(optimizer, function)->reaches_recursion) continue;
    if (!is_closed[(*symbol)->index] || *function->directives) return;
    vec_push(&optimizer->scratch, &changing, *symbol);
  }
  vec_each(symbol, &changing)
    (*symbol)->function->directives = ".abi_preserve 6 .abi_preserve_control 8";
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
  improve_functions(&optimizer.inliner, &optimizer.scratch, &optimizer.order, result);
  guard_recursion(&optimizer);
  lighten_recursion(&optimizer);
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
