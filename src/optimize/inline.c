// The pass `inline` replaces calls by copies of their callees, which have already been improved.
// Limits on the size of the code and of the stack decide which calls are worth that.
#include "optimize/private.h"

// A function's weight is its number of instructions. The GPU's instruction caches hold some
// thousands.
enum {
  SMALL = 60,          // About what a call costs, so a callee this light is always worth inlining
  COPIES_LIMIT = 8000, // The most weight of all the copies of one callee in one caller
  SHARED_LIMIT = 4000, // The most weight of a callee that is also used elsewhere
  CALLER_LIMIT = 40000,
  FRAME_LIMIT = 2048, // Bytes of stack that calls may add to a caller, where they cannot share it
  INDIRECT_FRAME_LIMIT = 128, // The bytes that they may add to a caller with indirect calls
  MOMENT_LIMIT = 1 << 30,
  // Each level of a recursion must save the registers that it uses, except for about this many.
  RECURSIVE_PRESSURE_LIMIT = 32,
};

// The function that calls are being inlined into.
typedef struct Caller {
  Inliner *inliner;
  const FunctionInfo *info;
  Builder builder;
  size_t weight;
  uint64_t frame_room;        // Bytes of stack that further calls may add
  VariableMentions *mentions; // By a variable's index
  PtxLocation *site;          // The source line of the current statement, or NULL
  size_t run_start;           // The first statement after the latest label, jump or call
  uint32_t moment; // The latest moment given to a call, or 0 if the calls cannot share stack
} Caller;

bool can_inline(const Inliner *inliner, const PtxFunction *callee) {
  const FunctionInfo *info = info_of(&inliner->graph, callee);
  const Surroundings *surroundings = inliner->graph.program->surroundings;
  const PtxSymbol *symbol = callee->symbol;
  if (!info->is_done || RULE_IF("unknown-callee", !info->is_understood) ||
      RULE_IF("recursive-callee", info->is_recursive) || callee->is_kernel)
    return false;
  if (symbol->linkage == PTX_WEAK &&
      (surroundings->unknown ||
       RULE_IF("displaced-weak", map_has(&surroundings->defined, symbol->name))))
    return false;
  // The functions that the maths library keeps out of line are rarely run or long, and in
  // whole-program code a call to one costs nothing.
  return surroundings->exist || !str_starts(symbol->name, "__internal_");
}

// Returns why inlining this callee would cost too much, or NULL if it would not.
static const char *expense_of(const Caller *caller, const PtxFunction *callee) {
  const FunctionInfo *info = info_of(&caller->inliner->graph, callee);
  if (callee->body.count > caller->inliner->budget || caller->weight + info->weight > CALLER_LIMIT)
    return "its caller has grown as far as it may";
  if (info->frame > caller->frame_room)
    return "its frame would add to a stack whose depth is not known";
  if (caller->info->is_recursive &&
      RULE_IF("recursive-pressure", info->pressure > RECURSIVE_PRESSURE_LIMIT))
    return "each level of a recursion would save its registers";
  if (info->weight <= SMALL || info->references == 1) return NULL;
  return info->weight <= SHARED_LIMIT && info->weight * info->sites <= COPIES_LIMIT
             ? NULL
             : "it is too large to copy for each of its calls";
}

// Returns true if the callee is worth inlining. If it is not, the reason is added to the result's
// `left_alone`, except in a test, which expects only functions that were not understood there.
static bool is_affordable(const Caller *caller, const PtxFunction *callee) {
  const char *expense = expense_of(caller, callee);
  FunctionInfo *info = info_of(&caller->inliner->graph, callee);
  FunctionWork *work = caller->builder.work;
  Arena *arena = work->ptx->arena;
  if (expense && !info->is_reported && !work->ptx->verifies)
    vec_push(arena, &work->result->left_alone,
             str_format(arena, "`%s`, since %s", device_symbol_title(arena, callee->symbol->name),
                        expense));
  info->is_reported |= expense != NULL;
  return !expense;
}

// Turns each of the call's parameter variables into a slot, which the callee's copy then uses in
// place of its formal.
static void bind(Renaming *renaming, const PtxOperand *actuals, const PtxDeclarations *formals) {
  vec_each(formal, formals) {
    PtxSymbol *actual = actuals[formal_at].symbol;
    renaming_bind(renaming, (*formal)->symbol, actual);
    make_slot_of(actual);
    if ((*formal)->alignment > actual->declaration->alignment)
      actual->declaration->alignment = (*formal)->alignment;
  }
}

// Adds a copy of the callee's body to the caller. Each return becomes a jump to the end of the
// copy.
static void copy_callee(Caller *caller, Renaming *renaming, PtxFunction *callee) {
  Builder *builder = &caller->builder;
  Program *program = caller->inliner->graph.program;
  const PtxLocation *last = NULL;
  PtxSymbol *end = new_label(builder->work);
  vec_each(statement, &callee->body) {
    PtxStatement copy = renaming_copy(renaming, statement);
    if (copy.kind == PTX_LOCATION)
      last = copy.location = line_inlined(program, callee, copy.location, caller->site);
    if (!ptx_is(&copy, PTX_RET)) {
      builder_add(builder, copy);
      continue;
    }
    builder->guard = ptx_guard(&copy);
    emit_jump(builder, end);
    builder->guard = NULL;
  }
  builder_add_label(builder, end);
  if (caller->site || last)
    builder_add(builder, line_statement(caller->site ? caller->site : line_unknown(program, last)));
}

static bool ends_run(const PtxStatement *statement) {
  return statement->kind == PTX_TARGET || ptx_is(statement, PTX_BRA) ||
         ptx_is(statement, PTX_BRX) || ptx_is(statement, PTX_CALL);
}

// Gives the copies of the callee's slots their lifetimes in the caller. A slot that had a lifetime
// of its own keeps the same stretch of the call, and any other lives for the whole call.
static void time_callee_slots(const Renaming *renaming, PtxLifetime call) {
  vec_each(copy, &renaming->replacements) {
    if (!symbol_is_slot(*copy)) continue;
    PtxLifetime *own = &(*copy)->declaration->lifetime;
    *own = call.first && own->first ? (PtxLifetime){call.first + own->first, call.first + own->last}
                                    : call;
  }
}

// Gives lifetimes to the slots that were the call's parameters. The compiler stores arguments just
// before a call and loads results just after it, so those live one moment longer than the call. A
// parameter that is named anywhere else lives as long as the caller.
static void time_parameters(const Caller *caller, size_t at, const Call *call, PtxLifetime during) {
  const PtxStatements *body = &caller->builder.work->body;
  size_t run_end = at + 1;
  while (run_end < body->count && !ends_run(&body->items[run_end])) run_end++;
  for (size_t i = 0; i < call->argument_count + call->result_count; i++) {
    bool is_result = i >= call->argument_count;
    const PtxSymbol *slot =
        (is_result ? call->results[i - call->argument_count] : call->arguments[i]).symbol;
    const VariableMentions *named = &caller->mentions[slot->index];
    bool is_near =
        is_result
            ? named->first == at && RULE_NEEDS("late-result", named->last < run_end)
            : RULE_NEEDS("early-argument", named->first >= caller->run_start) && named->last == at;
    slot->declaration->lifetime =
        is_near ? (PtxLifetime){during.first - !is_result, during.last + is_result}
                : (PtxLifetime){0};
  }
}

// Returns the lifetime of the next inlined call. If the call cannot share stack with others,
// returns a zero lifetime and charges the callee's frame to the caller.
static PtxLifetime next_lifetime(Caller *caller, const FunctionInfo *callee) {
  if (!caller->moment || caller->moment + callee->moments > MOMENT_LIMIT) {
    caller->frame_room -= callee->frame;
    return (PtxLifetime){0};
  }
  PtxLifetime during = {caller->moment + 1, caller->moment + 1 + callee->moments};
  caller->moment = during.last + 1;
  return during;
}

static bool inline_call(Caller *caller, size_t at) {
  const PtxStatement *statement = &caller->builder.work->body.items[at];
  Call call;
  PtxFunction *callee = direct_callee(statement);
  if (!callee || !call_operands(statement, &call) ||
      RULE_IF("guarded-call", ptx_guard(statement)) || !can_inline(caller->inliner, callee) ||
      !is_affordable(caller, callee) || !call_owns_parameters(caller->mentions, &call, callee))
    return false;
  Arena *arena = caller->builder.work->arena;
  Renaming renaming = {.arena = arena, .scratch = arena};
  bind(&renaming, call.results, &callee->results);
  bind(&renaming, call.arguments, &callee->parameters);
  copy_callee(caller, &renaming, callee);
  const FunctionInfo *info = info_of(&caller->inliner->graph, callee);
  caller->weight += info->weight;
  PtxLifetime during = next_lifetime(caller, info);
  time_callee_slots(&renaming, during);
  if (during.first) time_parameters(caller, at, &call, during);
  caller->inliner->budget -= callee->body.count;
  return true;
}

static void count_sites(Caller *caller, const FunctionWork *work) {
  vec_each(statement, &work->body) {
    if (direct_callee(statement))
      info_of(&caller->inliner->graph, direct_callee(statement))->sites = 0;
  }
  vec_each(statement, &work->body) {
    if (direct_callee(statement))
      info_of(&caller->inliner->graph, direct_callee(statement))->sites++;
  }
}

// Returns how many bytes of stack inlining may add to a function. An inlined frame also lies under
// each call that is left, so it deepens the stack of a recursion or an indirect call.
static uint64_t frame_room(const FunctionInfo *info, bool shares) {
  if (RULE_IF("fixed-stack", info->has_fixed_stack || info->reaches_recursion)) return 0;
  return info->calls_indirectly ? INDIRECT_FRAME_LIMIT : shares ? UINT64_MAX : FRAME_LIMIT;
}

bool inline_calls(Inliner *inliner, FunctionWork *work) {
  const FunctionInfo *info = info_of(&inliner->graph, work->function);
  PtxSymbols variables = body_symbols(work->arena, &work->body, PTX_VARIABLE);
  // Calls share stack only in the first round that inlines any with slots. A call that is found
  // later may lie inside one that was inlined earlier, at a moment that is no longer known.
  bool shares = RULE_NEEDS("late-call", !last_moment(&variables));
  Caller caller = {inliner,
                   info,
                   .weight = body_weight(&work->body),
                   .frame_room = frame_room(info, shares),
                   .mentions = find_mentions(work->arena, &work->body),
                   .moment = shares};
  count_sites(&caller, work);
  size_t before = work->result->inlined;
  caller.builder = builder_open(work);

  vec_each(statement, &work->body) {
    if (statement->kind == PTX_LOCATION) caller.site = statement->location;
    bool is_inlined = inline_call(&caller, statement_at);
    if (ends_run(statement)) caller.run_start = statement_at + 1;
    work->result->inlined += is_inlined;
    if (!is_inlined) builder_add(&caller.builder, *statement);
  }
  work->body = caller.builder.body;
  if (work->result->inlined > before) settle_parameters(work);
  return work->result->inlined > before;
}
