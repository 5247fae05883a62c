// Gathers what `cuweld explain` prints of a link.
#include "link/private.h"

// Returns the plan that -O would start from, with every old link replaced. Returns NULL if -O was
// given already, or if there is no such plan. That plan's faults are not this link's, so they are
// not reported.
static const Plan *plan_with_optimize(Link *link, const LinkOutcome *outcome) {
  Context *ctx = context_aside(link->ctx);
  Backend *backend = &link->tools.backend;
  const Selection *selection = outcome->selection;
  LinkOptions options = link->options;
  PlanRequest request = {&options,
                         link->line.output,
                         link->line.shared,
                         .modules = host_modules(selection, NULL, false),
                         .libraries = open_libraries(ctx->arena, &outcome->decisions.libraries),
                         .host_undefined = host_undefined(selection)};
  vec_each(module, &outcome->plan.modules) {
    bool is_listed = false;
    vec_each(listed, &request.modules) is_listed |= *listed == *module;
    if (!is_listed) vec_push(ctx->arena, &request.modules, *module);
  }
  if (options_optimize(&options) || outcome->plan.missing.count ||
      (!request.modules.count && !outcome->plan.images.count))
    return NULL;
  options.optimize = true;
  if (!backend->prepare(ctx, backend, &request.modules, &request.oldest_arch) ||
      !show_library_symbols(link, &request.libraries) ||
      !backend->show_symbols(ctx, backend, &request.modules, split_needs_symbols(&request)))
    return NULL;
  Plan plan = plan_make(ctx, &request);
  return plan.is_possible ? arena_copy(ctx->arena, &plan, sizeof plan) : NULL;
}

LinkAccount link_account(Link *link, const LinkOutcome *outcome, bool optimized) {
  Arena *arena = link->ctx->arena;
  const Selection *selection = outcome->selection;
  const OldLinkDecisions *decisions = &outcome->decisions;
  LinkAccount account = {link->line.output, outcome->plan,
                         optimized ? plan_with_optimize(link, outcome) : NULL,
                         .changes = selection->edits.changes};
  vec_each(verdict, &decisions->verdicts) {
    if (verdict->fate != FATE_REPLACED)
      modules_extend(arena, &account.passed, &decisions->links.items[verdict_at].modules);
  }
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (object->is_member && !selection->is_alone)
      vec_push(arena, &account.pulls,
               (PulledMember){object->name, object->needed_for,
                              object->needed_by ? object->needed_by->name : NULL});
  }
  return account;
}
