#include "optimize/inline.h"

// Weights are in instructions. The instruction caches hold some thousands.
enum {
  SMALL = 60,          // About what a call costs, so always worth inlining
  COPIES_LIMIT = 8000, // All the copies of one callee in one caller
  SHARED_LIMIT = 4000, // A callee that others also need
  CALLER_LIMIT = 40000,
  FRAME_LIMIT = 2048,         // Bytes of stack that inlining may add to a caller
  INDIRECT_FRAME_LIMIT = 128, // The same, for one that calls through pointers
  // Each level of a recursion saves the registers that it uses, but for about this many.
  RECURSIVE_PRESSURE_LIMIT = 32,
};

typedef struct Caller {
  Inliner *inliner;
  const FunctionInfo *info;
  Builder builder;
  size_t weight;
  uint64_t frame_room;
  size_t *passes; // By a variable's index: how many times a call names it
} Caller;

bool can_inline(const Inliner *inliner, const PtxFunction *callee) {
  const FunctionInfo *info = info_of(&inliner->graph, callee);
  const Surroundings *surroundings = inliner->graph.program->surroundings;
  const PtxSymbol *symbol = callee->symbol;
  if (!info->is_done || !info->is_understood || info->is_recursive || callee->is_kernel)
    return false;
  if (symbol->linkage == PTX_WEAK &&
      (surroundings->unknown || map_has(&surroundings->defined, symbol->name)))
    return false;
  // What the maths library keeps out of line is rare or long, and in whole-program code its call
  // costs nothing.
  return surroundings->exist || !str_starts(symbol->name, "__internal_");
}

static bool is_affordable(const Caller *caller, const PtxFunction *callee) {
  const FunctionInfo *info = info_of(&caller->inliner->graph, callee);
  if (callee->body.count > caller->inliner->budget || caller->weight + info->weight > CALLER_LIMIT)
    return false;
  if (info->frame > caller->frame_room) return false;
  if (caller->info->is_recursive && info->pressure > RECURSIVE_PRESSURE_LIMIT) return false;
  if (info->weight <= SMALL || info->references == 1) return true;
  return info->weight <= SHARED_LIMIT && info->weight * info->sites <= COPIES_LIMIT;
}

static bool can_bind(const Caller *caller, const PtxOperand *actuals, size_t count,
                     const PtxDeclarations *formals) {
  if (count != formals->count) return false;
  vec_each(formal, formals) {
    const PtxSymbol *actual = actuals[formal_at].symbol;
    if (actual->declaration->size != (*formal)->size || caller->passes[actual->index] != 1)
      return false;
  }
  return true;
}

// The caller's parameter variable becomes a stack slot, which the callee's copy uses as its own.
static void bind(Renaming *renaming, const PtxOperand *actuals, const PtxDeclarations *formals) {
  vec_each(formal, formals) {
    PtxSymbol *actual = actuals[formal_at].symbol;
    renaming_bind(renaming, (*formal)->symbol, actual);
    actual->space = PTX_LOCAL;
    actual->is_artificial = true;
    if ((*formal)->alignment > actual->declaration->alignment)
      actual->declaration->alignment = (*formal)->alignment;
  }
}

static void copy_callee(Builder *builder, Renaming *renaming, const PtxFunction *callee) {
  Work *work = builder->work;
  PtxSymbol *end = new_label(work);
  vec_each(statement, &callee->body) {
    PtxStatement copy = renaming_copy(renaming, statement);
    if (!ptx_is(&copy, PTX_RET)) {
      builder_add(builder, copy);
      continue;
    }
    builder->guard = ptx_guard(&copy);
    emit_jump(builder, end);
    builder->guard = NULL;
  }
  builder_add_label(builder, end);
}

static bool inline_call(Caller *caller, const PtxStatement *statement) {
  Call call;
  const PtxFunction *callee = direct_callee(statement);
  if (!callee || !call_parts(statement, &call) || ptx_guard(statement) ||
      !can_inline(caller->inliner, callee) || !is_affordable(caller, callee) ||
      !can_bind(caller, call.results, call.result_count, &callee->results) ||
      !can_bind(caller, call.arguments, call.argument_count, &callee->parameters))
    return false;
  Arena *arena = caller->builder.work->arena;
  Renaming renaming = {.arena = arena, .scratch = arena};
  bind(&renaming, call.results, &callee->results);
  bind(&renaming, call.arguments, &callee->parameters);
  copy_callee(&caller->builder, &renaming, callee);
  const FunctionInfo *info = info_of(&caller->inliner->graph, callee);
  caller->weight += info->weight;
  caller->frame_room -= info->frame;
  caller->inliner->budget -= callee->body.count;
  return true;
}

static void count_sites(Caller *caller, const Work *work) {
  PtxSymbols variables = body_symbols(work->arena, &work->body, PTX_VARIABLE);
  caller->passes = arena_array(work->arena, size_t, variables.count);
  vec_each(statement, &work->body) {
    if (direct_callee(statement))
      info_of(&caller->inliner->graph, direct_callee(statement))->sites = 0;
  }
  vec_each(statement, &work->body) {
    if (!ptx_is(statement, PTX_CALL)) continue;
    if (direct_callee(statement))
      info_of(&caller->inliner->graph, direct_callee(statement))->sites++;
    ptx_each_operand(operand, statement) {
      if (operand->group == PTX_LIST && operand->symbol) caller->passes[operand->symbol->index]++;
    }
  }
}

// Inlined frames add up, where called ones take turns.
static uint64_t frame_room(const FunctionInfo *info) {
  if (info->has_fixed_stack || info->reaches_recursion) return 0;
  return info->calls_indirectly ? INDIRECT_FRAME_LIMIT : FRAME_LIMIT;
}

bool inline_calls(Inliner *inliner, Work *work) {
  const FunctionInfo *info = info_of(&inliner->graph, work->function);
  Caller caller = {inliner, info, .weight = body_weight(&work->body),
                   .frame_room = frame_room(info)};
  count_sites(&caller, work);
  size_t before = work->result->inlined;
  caller.builder = builder_open(work);
  const PtxStatement *location = NULL;
  vec_each(statement, &work->body) {
    if (statement->kind == PTX_LOCATION) location = statement;
    if (!inline_call(&caller, statement)) {
      builder_add(&caller.builder, *statement);
      continue;
    }
    work->result->inlined++;
    if (location) builder_add(&caller.builder, *location);
  }
  work->body = caller.builder.body;
  if (work->result->inlined > before) settle_parameters(work);
  return work->result->inlined > before;
}
