#include "plan/crossing.h"

#include "format/host_constants.h"
#include "plan/graph.h"

bool party_has_unanswered_call(const Party *party) {
  vec_each(prototype, &party->outline.called) {
    if (!map_has(&party->outline.answers, *prototype)) return true;
  }
  return false;
}

// A call of `caller` that `answerer` can answer, and that the caller can too or else cannot.
static Crossing find_call(const Party *caller, const Party *answerer, bool answers_itself) {
  vec_each(prototype, &caller->outline.called) {
    const char *answering = map_get(&answerer->outline.answers, *prototype);
    if (caller->circle != answerer->circle && answering &&
        map_has(&caller->outline.answers, *prototype) == answers_itself)
      return (Crossing){caller, answerer, map_get(&caller->outline.calls, *prototype), answering};
  }
  return (Crossing){0};
}

Crossings find_crossings(Arena *arena, const Parties *parties) {
  Crossings crossings = {0};
  vec_each(caller, parties) {
    vec_each(answerer, parties) {
      Crossing crossing = find_call(caller, answerer, false);
      if (crossing.caller) vec_push(arena, &crossings, crossing);
    }
  }
  return crossings;
}

const char *crossing_text(Arena *arena, const Crossing *crossing) {
  return str_format(
      arena,
      "`%s` in %s makes an indirect call that no function there can answer, and `%s` in %s can",
      device_symbol_title(arena, crossing->calling), crossing->caller->name,
      device_symbol_title(arena, crossing->answering), crossing->answerer->name);
}

static void offer_join(Context *ctx, Diagnostic *warning, const char *condition, const Party *one,
                       const Party *two) {
  const Party *foreign = one->is_foreign ? one : two;
  if (foreign->is_foreign)
    report_fix(ctx, warning, "%s, link %s with cuweld too, and give both links --join", condition,
               foreign->name);
  else
    report_fix(ctx, warning, "%s, link with `cuweld --join`", condition);
}

static bool warn_of_call(Context *ctx, const Party *caller, const Party *answerer) {
  Arena *arena = ctx->arena;
  Crossing call = find_call(caller, answerer, true);
  if (!call.caller) return false;
  Diagnostic *warning =
      report(ctx, SEVERITY_WARNING, "calls-may-cross",
             "both %s and %s have a function that can answer an indirect call in `%s`",
             caller->name, answerer->name, device_symbol_title(arena, call.calling));
  report_detail(ctx, warning, "the call reaches only those of %s, and would fail on `%s` of %s",
                caller->name, device_symbol_title(arena, call.answering), answerer->name);
  offer_join(ctx, warning, "if objects or function pointers pass between them", caller, answerer);
  return true;
}

// A cubin does not mark a variable as read-only. Outside a function its host counterpart tells. A
// function's own variable has none, and is known to be writable only if it starts as zeros.
static bool is_writable(Arena *arena, const Node *node) {
  const Module *module = node->module;
  Map constants = {0};
  if (!symbol_is_state(node->symbol) || !node->is_read) return false;
  if (!device_symbol_bytes(module->cubin, node->symbol).size) return true;
  add_const_variables(arena, module->cubin, &module->host_read_only, &module->host_patterns,
                      &constants);
  return !map_has(&constants, node->name) && !str_starts(node->name, "_ZZ");
}

static bool warn_of_variable(Context *ctx, const Party *own, const Party *other) {
  Arena *arena = ctx->arena;
  Graph graph = {0};
  vec_each(name, &own->outline.weak_variables) {
    if (own->circle == other->circle || (!own->circle && other->is_foreign) ||
        !map_has(&other->outline.variables, *name))
      continue;
    for (size_t i = 0; !graph.arena && i < own->modules.count; i++)
      module_read_symbols(context_aside(ctx), own->modules.items[i]);
    if (!graph.arena) graph = graph_build(arena, &own->modules);
    const Node *node = map_get(&graph.definitions, *name);
    if (!node || !is_writable(arena, node)) continue;
    offer_join(ctx,
               report(ctx, SEVERITY_WARNING, "variable-copies",
                      "%s and %s each have their own copy of the device variable `%s`", own->name,
                      other->name, device_symbol_title(arena, *name)),
               "for one copy", own, other);
    return true;
  }
  return false;
}

void warn_of_parties_apart(Context *ctx, const Parties *parties) {
  bool of_call = false, of_variable = false;
  vec_each(own, parties) {
    for (size_t i = 0; own->is_own && i < parties->count; i++) {
      const Party *other = &parties->items[i];
      of_call = of_call || warn_of_call(ctx, own, other) || warn_of_call(ctx, other, own);
      of_variable = of_variable || warn_of_variable(ctx, own, other);
    }
  }
}
