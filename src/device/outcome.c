// Reports the outcome of a device link, once it has been tried for the last time. NVIDIA's linkers
// stop at the first kind of fault. So after a failure the modules are searched for every kind, and
// one run reports them all.
#include "device/private.h"

// Returns the symbols that the tool called undefined. If every module's symbols are known, it adds
// the others that the link needs and lacks.
static Strings undefined_names(Arena *arena, const DeviceRequest *request, const Plan *plan,
                               const SymbolGraph *graph, const ToolFindings *findings) {
  Strings names = {0};
  strings_extend(arena, &names, &findings->undefined);
  vec_each(module, &graph->modules) {
    if (!(*module)->cubin) return names;
  }
  if (request->may_be_incomplete) return names;
  Strings needed = graph_needed_undefined(graph, &plan->dropped);
  Strings dropped = unlinkable_kernels(arena, plan, &request->reach, &needed);
  needed = graph_needed_undefined(graph, &dropped);
  vec_each(name, &needed) strings_add_once(arena, &names, *name);
  return names;
}

static void report_all_undefined(Context *ctx, const DeviceRequest *request,
                                 const SymbolGraph *graph, const Strings *names) {
  const MemberSupplier *supplier = &request->supplier;
  NearMisses misses = {0};
  SpareModules spares = {0};
  if (!names->count ||
      (supplier->look_around && !supplier->look_around(supplier->data, names, &misses)))
    return;
  supplier->offer(supplier->data, false, &spares);
  vec_each(spare, &spares) vec_push(ctx->arena, &misses.modules, spare->module);
  vec_each(library, &request->start.libraries)
    modules_extend(ctx->arena, &misses.modules, &(*library)->modules);
  report_undefined(ctx, graph, names, &misses);
}

typedef VEC(SymbolGraph) Graphs;

// Reports the symbols that are defined twice. If the modules' symbols do not show the two
// definitions, the tool's own lines are quoted.
static void report_all_duplicates(Context *ctx, const Graphs *graphs,
                                  const ToolFindings *findings) {
  bool shows_none = true;
  vec_each(graph, graphs) shows_none &= report_duplicates(ctx, graph);
  if (!shows_none) return;
  vec_each(name, &findings->duplicates)
    report(ctx, SEVERITY_ERROR, "duplicate-symbol", "`%s` is defined more than once",
           device_symbol_title(ctx->arena, *name))
        ->details = findings->explained;
}

bool report_failed_link(Context *ctx, const DeviceRequest *request, const Plan *plan,
                        const ToolFindings *findings) {
  Backend *backend = request->backend;
  Modules modules = plan_linked_modules(ctx->arena, plan);
  if (!backend->show_symbols(ctx, backend, &modules, findings->failed)) return false;
  SymbolGraph graph = graph_build(ctx->arena, &modules);
  // Duplicates and constant memory are checked image by image: two images may each define a name,
  // and each has its own room for constants.
  Graphs graphs = {0};
  vec_each(image, &plan->images)
    vec_push(ctx->arena, &graphs, graph_build(ctx->arena, &image->modules));
  if (report_id_clashes(ctx, &modules)) report_all_duplicates(ctx, &graphs, findings);
  size_t errors = error_count(ctx);
  bool unexplained = findings->constant_overflow;
  vec_each(own, &graphs) unexplained &= report_constant_overflow(ctx, own);
  vec_each(fault, &findings->registers)
    report_register_limit(ctx, &graph, fault->kernel, fault->allowed, fault->callee, fault->needed);
  report_register_limits(ctx, &graph);
  vec_each(name, &findings->mismatched) report_mismatch(ctx, &graph, *name);
  vec_each(fault, &findings->shared)
    report_shared_overflow(ctx, &graph, fault->kernel, fault->size, fault->room);
  Strings undefined = undefined_names(ctx->arena, request, plan, &graph, findings);
  report_all_undefined(ctx, request, &graph, &undefined);
  if (!unexplained && !findings->errors.count && error_count(ctx))
    return findings->duplicates.count && error_count(ctx) == errors;
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "tool-failed", "%s failed on %s", backend->tool,
                             modules_text(ctx->arena, &modules));
  strings_extend(ctx->arena, &error->details, &findings->explained);
  strings_extend(ctx->arena, &error->details, &findings->errors);
  return false;
}

// Returns those of `kernels` that are not from a shared library with a complete device link of its
// own. That link has already warned of their stack sizes, or was told not to.
static Strings newly_linked(Arena *arena, const Plan *plan, const Strings *kernels) {
  Map linked_before = {0};
  vec_each(use, &plan->sharing.uses)
    vec_each(module, &use->library->modules) {
      const Cubin *cubin = use->library->record.missing ? NULL : (*module)->cubin;
      for (size_t i = 0; cubin && i < cubin->symbols.count; i++)
        if (cubin->symbols.items[i]->defined)
          map_add(arena, &linked_before, cubin->symbols.items[i]->name);
    }
  Strings fresh = {0};
  vec_each(name, kernels) {
    if (!map_has(&linked_before, *name)) vec_push(arena, &fresh, *name);
  }
  return fresh;
}

void report_finished_link(Context *ctx, const Backend *backend, const Plan *plan,
                          const BuiltImages *built) {
  const ToolFindings *findings = &built->findings;
  vec_each(module, &plan->modules) {
    if ((*module)->fatbin.unknown)
      report(ctx, SEVERITY_NOTE, "unsupported-input",
             "%s holds a kind of device code that cuweld does not know, which is passed over",
             (*module)->name);
  }
  note_dropped_kernels(ctx, plan);
  report_all(ctx, &built->messages);
  if (findings->unknown_stacks.count) {
    Modules modules = plan_linked_modules(ctx->arena, plan);
    SymbolGraph graph = graph_build(ctx->arena, &modules);
    Strings kernels = newly_linked(ctx->arena, plan, &findings->unknown_stacks);
    warn_of_unknown_stacks(ctx, &graph, &kernels, backend->stack_option);
  }
  if (findings->warnings.count)
    report(ctx, SEVERITY_WARNING, backend->message_code, "%s warns:", backend->tool)->details =
        findings->warnings;
  if (findings->remarks.count)
    report(ctx, SEVERITY_NOTE, backend->message_code, "%s says:", backend->tool)->details =
        findings->remarks;
}
