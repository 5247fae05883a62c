// The steps over a whole program, and the order in which its functions are improved. improve.c has
// the passes over one function.
#include "optimize/private.h"

// Inlining and unrolling may copy GROWTH statements for each one that was read, and GROWTH_AT_LEAST
// more. So time and memory stay proportional to the size of the program.
enum { GROWTH = 8, GROWTH_AT_LEAST = 400000 };

typedef struct Optimizer {
  Program program;
  Inliner inliner;
  Optimized *result;
  Arena scratch;
  PtxSymbols order; // The symbols that the program keeps, callees first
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

// Records whether the passes can be trusted with a function. One that they cannot is reported,
// unless it is a kernel with no calls, which loses nothing by that.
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

static void apply(Optimizer *optimizer, PtxFunction *function, void (*passes)(PassRunner *)) {
  if (!may_change(&optimizer->inliner.graph, function)) return;
  PassRunner runner;
  runner_open(&runner, &optimizer->inliner, function, optimizer->result);
  passes(&runner);
  runner_close(&runner);
}

// Improves each function after its callees. A function with nothing to inline is left as the
// compiler made it, except for the vector accesses that -dc kept the compiler from making. A test
// of chosen passes runs them on every function.
static void inline_callees_first(Optimizer *optimizer) {
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || !function->has_body) continue;
    note_calls(&optimizer->inliner.graph, function, &function->body);
    if (optimizer->program.ptx->only_passes ||
        has_inlinable_call(&optimizer->inliner, &function->body))
      apply(optimizer, function, runner_improve);
    else if (may_widen(&function->body))
      apply(optimizer, function, runner_widen);
    info(optimizer, function)->is_done = true;
  }
}

// Runs the pass `values`. All callees get their new parameters before any caller is changed, since
// a function may be both.
static void pass_by_value(Optimizer *optimizer) {
  ByValue plan = by_value_plan(&optimizer->inliner.graph, &optimizer->scratch, &optimizer->order);
  vec_each(callee, &plan.callees) {
    PassRunner runner;
    runner_open(&runner, &optimizer->inliner, (*callee)->function, optimizer->result);
    by_value_receive(&plan, &runner.work);
    runner_close(&runner);
    optimizer->result->narrowed++;
  }
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || !by_value_concerns(&plan, function)) continue;
    PassRunner runner;
    runner_open(&runner, &optimizer->inliner, function, optimizer->result);
    by_value_send(&plan, &runner.work);
    runner_improve(&runner);
    runner_close(&runner);
  }
}

static size_t count_generic_accesses(const PtxStatements *body) {
  size_t count = 0;
  vec_each(statement, body) count += access_address(statement) && !statement->opcode->space;
  return count;
}

// Runs the pass `arguments`. It first finds what all callers pass, and then improves again each
// function that has learnt where a pointer points.
static void narrow_arguments(Optimizer *optimizer) {
  PassedFacts arguments =
      arguments_open(&optimizer->inliner.graph, &optimizer->scratch, &optimizer->order);
  for (PtxFunction *caller; (caller = arguments_next(&arguments));) {
    PassRunner runner;
    runner_open(&runner, &optimizer->inliner, caller, optimizer->result);
    arguments_note(&arguments, &runner.work);
    runner_close(&runner);
  }
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (!function || !has_known_arguments(function)) continue;
    size_t before = count_generic_accesses(&function->body);
    apply(optimizer, function, runner_improve);
    optimizer->result->narrowed += count_generic_accesses(&function->body) < before;
  }
}

static void improve_functions(Optimizer *optimizer) {
  const Program *program = &optimizer->program;
  inline_callees_first(optimizer);
  optimizer->order = program_order(program, &optimizer->scratch);
  if (pass_is_wanted(program->ptx, "values")) pass_by_value(optimizer);
  if (pass_is_wanted(program->ptx, "arguments")) narrow_arguments(optimizer);
  optimizer->order = program_order(program, &optimizer->scratch);
}

// Has each recursive function take its own address, to avoid a fault of ptxas. In relocatable code,
// ptxas 12.9 to 13.5 take the arguments of a function that calls itself to be the same in all
// threads of a warp. The threads then return at different times, and the first overwrite the
// uniform registers of the rest, of which an optimised caller uses many. ptxas does not misjudge a
// function whose address is taken.
static void guard_recursion(Optimizer *optimizer) {
  if (!optimizer->program.surroundings->exist) return;
  vec_each(symbol, &optimizer->order) {
    PtxFunction *function = (*symbol)->function;
    if (function && !function->is_kernel)
      function->names_itself = info(optimizer, function)->is_recursive;
  }
}

// Gives recursive functions a cheaper calling convention. By the usual one, a function saves half
// of the registers above the first 16 if it uses them. So a recursive function either skips those,
// which costs the kernel registers, or saves them at each level, which costs stack. From PTX 9.0 on
// it can have a convention of its own, by which only what is live across a call is saved. That
// makes up for what guard_recursion adds to its frame.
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
  improve_functions(&optimizer);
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
