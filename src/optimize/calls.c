// The call graph: what is known of each function's size and frame, and of the calls between
// functions.
#include "optimize/private.h"

PtxFunction *direct_callee(const PtxStatement *statement) {
  if (!ptx_is(statement, PTX_CALL)) return NULL;
  ptx_each_operand(operand, statement) {
    if (operand->group == PTX_ALONE) return operand->symbol ? operand->symbol->function : NULL;
  }
  return NULL;
}

// The work takes callees first. So a chain of calls that leads back to the function itself, or to
// one whose turn comes later, must run through a recursion.
void note_calls(const CallGraph *graph, const PtxFunction *function, const PtxStatements *body) {
  FunctionInfo *info = info_of(graph, function);
  info->calls_indirectly = info->reaches_recursion = false;
  info->latest = 0;
  vec_each(statement, body) {
    if (!ptx_is(statement, PTX_CALL)) continue;
    const PtxFunction *callee = direct_callee(statement);
    const FunctionInfo *known = callee ? info_of(graph, callee) : NULL;
    info->calls_indirectly |= !known || known->calls_indirectly;
    if (!known || !callee->has_body) continue;
    size_t latest = known->turn < info->turn ? known->latest : known->turn;
    if (latest > info->latest) info->latest = latest;
    info->reaches_recursion |= latest != 0;
  }
  info->is_recursive = info->latest >= info->turn;
}

static void count_references(const CallGraph *graph, Arena *arena, const PtxSymbol *symbol) {
  PtxSymbols references = symbol_references(arena, symbol);
  vec_each(reference, &references) graph->functions[(*reference)->index].references++;
  for (size_t i = 0; symbol->function && i < symbol->function->body.count; i++) {
    const PtxFunction *callee = direct_callee(&symbol->function->body.items[i]);
    if (callee) info_of(graph, callee)->calls++;
  }
}

static bool has_its_address_taken(const CallGraph *graph, const PtxSymbol *symbol) {
  const FunctionInfo *info = &graph->functions[symbol->index];
  return symbol->function && !symbol->function->is_kernel && info->references > info->calls;
}

// Returns true if a call through a pointer can be part of a recursion, or lie above or below one.
static bool pointers_meet_recursion(const CallGraph *graph, const PtxSymbols *order) {
  vec_each(symbol, order) {
    const FunctionInfo *info = &graph->functions[(*symbol)->index];
    if (has_its_address_taken(graph, *symbol) ? info->calls_indirectly || info->reaches_recursion
                                              : info->calls_indirectly && info->reaches_recursion)
      return true;
  }
  return false;
}

static void fix_stack(const CallGraph *graph, Arena *arena, PtxSymbols *pending,
                      const PtxFunction *function) {
  if (!function || info_of(graph, function)->has_fixed_stack) return;
  info_of(graph, function)->has_fixed_stack = true;
  vec_push(arena, pending, function->symbol);
}

// Sets `has_fixed_stack` for each function that may run in, above or below a recursion. A function
// that other modules can call counts too, since its caller there may be recursive.
static void find_fixed_stacks(const CallGraph *graph, Arena *arena, const PtxSymbols *order) {
  bool through_pointers = pointers_meet_recursion(graph, order);
  PtxSymbols pending = {0};
  vec_each(symbol, order) {
    const PtxFunction *function = (*symbol)->function;
    const FunctionInfo *info = &graph->functions[(*symbol)->index];
    if (info->reaches_recursion ||
        (through_pointers &&
         (info->calls_indirectly ||
          RULE_IF("pointer-in-recursion", has_its_address_taken(graph, *symbol)))) ||
        (function && !function->is_kernel &&
         RULE_IF("outside-recursion", is_named_outside(graph->program, *symbol))))
      fix_stack(graph, arena, &pending, function);
  }
  while (RULE("below-recursion") && pending.count) {
    const PtxFunction *function = pending.items[--pending.count]->function;
    vec_each(statement, &function->body)
      fix_stack(graph, arena, &pending, direct_callee(statement));
  }
}

CallGraph call_graph_of(Program *program, Arena *arena, const PtxSymbols *order) {
  CallGraph graph = {program, arena_array(arena, FunctionInfo, program->symbols.count)};
  vec_each(symbol, order) {
    graph.functions[(*symbol)->index].turn = symbol_at + 1;
    count_references(&graph, arena, *symbol);
  }
  vec_each(symbol, order) {
    const PtxFunction *function = (*symbol)->function;
    if (function) note_calls(&graph, function, &function->body);
  }
  find_fixed_stacks(&graph, arena, order);
  return graph;
}

// Counts the uses of each symbol other than direct calls from functions that are understood. The
// result is indexed by the symbol's index.
static size_t *count_other_uses(const CallGraph *graph, Arena *arena, const PtxSymbols *order) {
  size_t *uses = arena_array(arena, size_t, graph->program->symbols.count);
  vec_each(symbol, order) {
    PtxSymbols references = symbol_references(arena, *symbol);
    vec_each(reference, &references) uses[(*reference)->index]++;
    const PtxFunction *function = (*symbol)->function;
    if (!function || !info_of(graph, function)->is_understood) continue;
    vec_each(statement, &function->body) {
      if (direct_callee(statement)) uses[direct_callee(statement)->symbol->index]--;
    }
  }
  return uses;
}

bool may_change(const CallGraph *graph, const PtxFunction *function) {
  const FunctionInfo *info = info_of(graph, function);
  return info->is_understood && !(info->has_fixed_stack && !function->is_kernel &&
                                  graph->program->surroundings->spares_recursion);
}

bool *find_closed_functions(const CallGraph *graph, Arena *arena, const PtxSymbols *order) {
  bool *is_closed = arena_array(arena, bool, graph->program->symbols.count);
  const size_t *other_uses = count_other_uses(graph, arena, order);
  vec_each(symbol, order) {
    const PtxFunction *function = (*symbol)->function;
    is_closed[(*symbol)->index] =
        function && RULE_NEEDS("only-called", !other_uses[(*symbol)->index]) &&
        !function->is_kernel && may_change(graph, function) &&
        RULE_NEEDS("no-outside-caller", !is_named_outside(graph->program, *symbol));
  }
  return is_closed;
}

size_t body_weight(const PtxStatements *body) {
  size_t weight = 0;
  vec_each(statement, body)
    weight += statement->kind == PTX_INSTRUCTION && !ptx_is(statement, PTX_MOV);
  return weight;
}

// Sets `frame` and `moments`. A parameter whose address is taken counts towards the frame, since it
// is copied to the stack.
static void measure_frame(FunctionInfo *info, Arena *arena, const PtxStatements *body) {
  PtxSymbols variables = body_symbols(arena, body, PTX_VARIABLE);
  bool *is_counted = arena_array(arena, bool, variables.count);
  uint64_t size = 0;
  vec_each(statement, body)
    ptx_each_operand(operand, statement) {
      const PtxSymbol *symbol = operand->symbol;
      bool is_copied = symbol && symbol->is_formal && operand->group != PTX_ADDRESS;
      if (!(RULE_IF("copied-argument", is_copied) || symbol_is_slot(symbol)) ||
          is_counted[symbol->index])
        continue;
      is_counted[symbol->index] = true;
      size += symbol->declaration->size;
    }
  info->frame = size - overlay_plan(arena, &variables).saving;
  info->moments = last_moment(&variables);
}

static size_t register_words(const PtxOperand *operand) {
  return ptx_is_register(operand) ? (ptx_type_bits(operand->symbol->type) + 16) / 32 : 0;
}

// Estimates the most 32-bit registers that are live at once. A register is taken to be live from
// its first mention to its last.
static size_t body_pressure(Arena *arena, const PtxStatements *body) {
  size_t count = body_symbols(arena, body, PTX_REGISTER).count, live = 0, most = 0;
  const PtxOperand **lasts = arena_array(arena, const PtxOperand *, count);
  bool *is_seen = arena_array(arena, bool, count);
  vec_each(statement, body)
    ptx_each_operand(operand, statement) {
      if (register_words(operand)) lasts[operand->symbol->index] = operand;
    }
  vec_each(statement, body) {
    ptx_each_operand(operand, statement) {
      if (!register_words(operand)) continue;
      if (!is_seen[operand->symbol->index]) live += register_words(operand);
      is_seen[operand->symbol->index] = true;
      if (lasts[operand->symbol->index] == operand) live -= register_words(operand);
    }
    if (live > most) most = live;
  }
  return most;
}

void measure_function(FunctionInfo *info, Arena *arena, const PtxFunction *function) {
  info->weight = body_weight(&function->body);
  measure_frame(info, arena, &function->body);
  info->pressure = body_pressure(arena, &function->body);
}
