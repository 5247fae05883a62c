// Finds the reasons to join two device links between which no symbol is undefined. One is an
// indirect call, which reaches only functions of its own image. The other is a weak variable, of
// which each image has its own copy. link/joins.c decides whether such a join is made.
#include "plan/private.h"

static bool can_answer(const JoinCandidate *candidate, const IndirectCall *call) {
  return map_has(&candidate->outline.answers, call->prototype);
}

Strings unanswered_callers(Arena *arena, const JoinCandidate *candidate) {
  Strings callers = {0};
  vec_each(call, &candidate->outline.calls) {
    if (!can_answer(candidate, call)) vec_push(arena, &callers, call->function);
  }
  return callers;
}

static bool is_answered_by_loaded(const JoinCandidates *candidates, const IndirectCall *call) {
  vec_each(candidate, candidates) {
    if (!candidate->is_dropped && can_answer(candidate, call)) return true;
  }
  return false;
}

// Finds an indirect call in `caller` that `answerer` can answer. For JOIN_REASON_CALL the caller
// can answer it too, and otherwise it cannot. A library that is not loaded counts only for a call
// with no target in any file that is.
static JoinNeed find_call(const JoinCandidates *candidates, const JoinCandidate *caller,
                          const JoinCandidate *answerer, JoinReason join_reason) {
  vec_each(call, &caller->outline.calls) {
    if (!caller->is_dropped && can_answer(answerer, call) &&
        can_answer(caller, call) == (join_reason == JOIN_REASON_CALL) &&
        !(answerer->is_dropped && is_answered_by_loaded(candidates, call)))
      return (JoinNeed){join_reason, caller, answerer, call->function,
                        map_get(&answerer->outline.answers, call->prototype)};
  }
  return (JoinNeed){0};
}

// Returns the first definition of `name` among the candidate's modules, or NULL. Damage in a module
// is not reported, since this link may never use it.
static const SymbolNode *definition_in(Context *ctx, const JoinCandidate *candidate,
                                       const char *name) {
  if (!candidate->graph->arena) {
    vec_each(module, &candidate->modules) module_read_symbols(context_aside(ctx), *module);
    *candidate->graph = graph_build(ctx->arena, &candidate->modules);
  }
  return map_get(&candidate->graph->definitions, name);
}

typedef enum Writability { NEVER_WRITTEN, PERHAPS_WRITTEN, LIKELY_WRITTEN, WRITABLE } Writability;

// Judges whether the program writes to a weak variable that both candidates have. A cubin does not
// mark a variable as read-only. For a variable outside a function, the host symbol of the same name
// tells. A function's static variable (_ZZ...) has no host symbol. It is writable if it starts as
// zeros, and most likely if it is as small as a number, which the compiler would have folded if it
// were const. Virtual tables are never written.
static Writability writability(Context *ctx, const WeakVariable *variable, const JoinCandidate *one,
                               const JoinCandidate *two) {
  const JoinCandidate *both[] = {one, two};
  bool is_read = false;
  if (str_listed(variable->name, "_ZTV* _ZTT* _ZTC*")) return NEVER_WRITTEN;
  for (size_t i = 0; i < countof(both); i++) {
    const SymbolNode *node = definition_in(ctx, both[i], variable->name);
    if (node && !symbol_is_state(node->symbol)) return NEVER_WRITTEN;
    is_read |= node && node->is_read;
    vec_each(module, &both[i]->modules) {
      // LTO-IR does not show who reads a variable. So it counts as read unless it has one byte, as
      // the unused variables that headers leave behind do.
      is_read |= !(*module)->cubin && variable->size > 1;
      if ((!node || node->module == *module) && module_calls_read_only(*module, variable->name))
        return NEVER_WRITTEN;
    }
  }
  if (!is_read) return NEVER_WRITTEN;
  if (variable->starts_as_zeros || !str_starts(variable->name, "_ZZ")) return WRITABLE;
  return variable->size <= sizeof(uint64_t) ? LIKELY_WRITTEN : PERHAPS_WRITTEN;
}

// Finds a weak variable that both candidates have, and whose writability lies between `least` and
// `most`.
static JoinNeed find_variable(Context *ctx, const JoinCandidate *one, const JoinCandidate *two,
                              Writability least, Writability most) {
  vec_each(variable, &one->outline.weak_variables) {
    if (!map_has(&two->outline.variables, variable->name)) continue;
    Writability found = writability(ctx, variable, one, two);
    if (found >= least && found <= most)
      return (JoinNeed){found == PERHAPS_WRITTEN ? JOIN_REASON_DOUBTFUL : JOIN_REASON_VARIABLE, one,
                        two, variable->name, variable->name};
  }
  return (JoinNeed){0};
}

// Finds a need of this reason between two candidates, if the reason is allowed to join them. A link
// that the build made is joined only for a call with no other target. A library that --as-needed
// drops is joined only to the output, and only for such a call or a writable variable.
static JoinNeed find_join_need(Context *ctx, const JoinCandidates *candidates,
                               const JoinCandidate *one, const JoinCandidate *two,
                               JoinReason join_reason) {
  bool is_dropped = one->is_dropped || two->is_dropped;
  if (join_reason == JOIN_REASON_ONLY_TARGET ? is_dropped && one->stands_apart
                                             : one->stands_apart || two->stands_apart)
    return (JoinNeed){0};
  if (is_dropped && ((!one->is_own && !two->is_own) || join_reason > JOIN_REASON_ONLY_TARGET))
    return (JoinNeed){0};
  if (join_reason == JOIN_REASON_VARIABLE)
    return find_variable(ctx, one, two, LIKELY_WRITTEN, WRITABLE);
  if (join_reason == JOIN_REASON_DOUBTFUL)
    return find_variable(ctx, one, two, PERHAPS_WRITTEN, PERHAPS_WRITTEN);
  return find_call(candidates, one, two, join_reason);
}

JoinNeeds find_join_needs(Context *ctx, const JoinCandidates *candidates, JoinReason join_reason) {
  JoinNeeds needs = {0};
  vec_each(one, candidates) {
    for (const JoinCandidate *two = one + 1; two <= vec_last(candidates); two++) {
      JoinNeed need = find_join_need(ctx, candidates, one, two, join_reason);
      if (!need.caller) need = find_join_need(ctx, candidates, two, one, join_reason);
      if (need.caller) vec_push(ctx->arena, &needs, need);
    }
  }
  return needs;
}

const char *unanswered_call_text(Arena *arena, const JoinNeed *need) {
  return str_format(
      arena,
      "`%s` in %s makes an indirect call that no function there can answer, and `%s` in %s can",
      device_symbol_title(arena, need->calling), need->caller->name,
      device_symbol_title(arena, need->answering), need->answerer->name);
}

static Diagnostic *warn_of_copies(Context *ctx, const JoinNeed *need) {
  return report(ctx, SEVERITY_WARNING, "variable-copies",
                "%s and %s each have their own copy of the device variable `%s`",
                need->caller->name, need->answerer->name,
                device_symbol_title(ctx->arena, need->calling));
}

void warn_of_refused_join(Context *ctx, const JoinNeed *need, const char *obstacle,
                          const char *fix) {
  Diagnostic *warning = NULL;
  if (need->join_reason == JOIN_REASON_ONLY_TARGET)
    warning =
        report(ctx, SEVERITY_WARNING, "link-broken", "%s", unanswered_call_text(ctx->arena, need));
  else if (need->join_reason == JOIN_REASON_CALL)
    warning = report(ctx, SEVERITY_WARNING, "addresses-apart",
                     "device function pointers and virtual calls will not work across %s and %s",
                     need->caller->name, need->answerer->name);
  else
    warning = warn_of_copies(ctx, need);
  report_detail(ctx, warning, "these two cannot share an image: %s", obstacle);
  if (fix) report_fix(ctx, warning, "%s", fix);
}

static void offer_join(Context *ctx, Diagnostic *warning, const char *condition,
                       const JoinNeed *need) {
  const JoinCandidate *foreign = need->caller->is_foreign ? need->caller : need->answerer;
  report_fix(ctx, warning, "%s, link with `cuweld --join`%s", condition,
             foreign->is_foreign ? str_format(ctx->arena,
                                              ", and link %s with cuweld too or with "
                                              "`-cudart shared`",
                                              foreign->name)
                                 : "");
}

static bool warn_of_call(Context *ctx, const JoinCandidates *candidates,
                         const JoinCandidate *caller, const JoinCandidate *answerer) {
  Arena *arena = ctx->arena;
  JoinNeed call = find_call(candidates, caller, answerer, JOIN_REASON_CALL);
  if (!call.caller) return false;
  Diagnostic *warning =
      report(ctx, SEVERITY_WARNING, "calls-may-cross",
             "both %s and %s have a function that can answer an indirect call in `%s`",
             caller->name, answerer->name, device_symbol_title(arena, call.calling));
  report_detail(ctx, warning, "the call reaches only those of %s, and would fail on `%s` of %s",
                caller->name, device_symbol_title(arena, call.answering), answerer->name);
  offer_join(ctx, warning, "if objects or function pointers pass between them", &call);
  return true;
}

// Warns if both candidates have a writable weak variable, and returns whether it did. Join group 0
// holds the modules that the build left to cuweld, which link/foreign.c compares with a foreign
// library's.
static bool warn_of_variable(Context *ctx, const JoinCandidate *own, const JoinCandidate *other) {
  JoinNeed variable = !own->join_group && other->is_foreign
                          ? (JoinNeed){0}
                          : find_variable(ctx, own, other, WRITABLE, WRITABLE);
  if (variable.caller) offer_join(ctx, warn_of_copies(ctx, &variable), "for one copy", &variable);
  return variable.caller;
}

void warn_of_candidates_apart(Context *ctx, const JoinCandidates *candidates) {
  bool of_call = false, of_variable = false;
  vec_each(own, candidates) {
    for (size_t i = 0; own->is_own && i < candidates->count; i++) {
      const JoinCandidate *other = &candidates->items[i];
      if (other == own || other->is_dropped || !(own->stands_apart || other->stands_apart))
        continue;
      of_call = of_call || warn_of_call(ctx, candidates, own, other) ||
                warn_of_call(ctx, candidates, other, own);
      of_variable = of_variable || warn_of_variable(ctx, own, other);
    }
  }
}

// A block has at most 65,536 registers. A thread's are rounded up to a multiple of eight, and a
// block's warps to a multiple of four, which gives these steps.
unsigned registers_for_same_block(unsigned registers) {
  static const unsigned steps[] = {64, 72, 80, 96, 128, 168, 255};
  size_t at = 0;
  while (at + 1 < countof(steps) && steps[at] < registers) at++;
  return steps[at];
}
