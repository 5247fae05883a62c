// Finds the kernels that host code cannot launch. If a link fails, it can be tried again without
// them.
#include "plan/private.h"

#include <fnmatch.h>

// Whether the symbol is defined by a module that clang compiled. Host code is assumed to reach all
// of those, since clang does not list what its host code refers to, and its stubs have other names
// than their kernels.
static bool is_clangs(const Module *module, const DeviceSymbol *symbol) {
  for (size_t i = 0;
       module_is_from_clang(module) && module->cubin && i < module->cubin->symbols.count; i++)
    if (module->cubin->symbols.items[i]->defined &&
        str_equal(module->cubin->symbols.items[i]->name, symbol->name))
      return true;
  return false;
}

bool host_reaches(const HostReach *reach, const Modules *modules, const DeviceSymbol *symbol) {
  if (!reach->names) return true;
  vec_each(module, modules) {
    if (is_clangs(*module, symbol)) return true;
    vec_each(pattern, &(*module)->host_patterns) {
      if (fnmatch(*pattern, symbol->name, 0) == 0) return true;
    }
  }
  return reach->names(reach->data, symbol->name);
}

// Adds to `kernels` all the kernels that need the undefined symbol `name`. It adds none and returns
// false if a variable needs the symbol too, or a kernel that is a library's or that host code
// reaches.
static bool collect_droppable(const SymbolGraph *graph, const HostReach *reach, SymbolNode *name,
                              Strings *kernels) {
  SymbolNodes starts = {0};
  vec_push(graph->arena, &starts, name);
  SymbolNodes users = graph_spread(graph, &starts, TO_USERS);
  Strings found = {0};
  vec_each(user, &users) {
    const DeviceSymbol *symbol = (*user)->symbol;
    if (symbol->kind == DEVICE_VARIABLE) return false;
    if (symbol->kind != DEVICE_KERNEL || !(*user)->module) continue;
    if ((*user)->module->file || host_reaches(reach, &graph->modules, symbol)) return false;
    vec_push(graph->arena, &found, symbol->name);
  }
  vec_each(kernel, &found) strings_add_once(graph->arena, kernels, *kernel);
  return true;
}

Strings unlinkable_kernels(Arena *arena, const Plan *plan, const HostReach *reach,
                           const Strings *undefined) {
  Modules modules = plan_linked_modules(arena, plan);
  // If a module's symbols are unknown, so are its calls and the kernels that have to be kept.
  vec_each(module, &modules) {
    if (!(*module)->cubin) return plan->dropped;
  }
  SymbolGraph graph = graph_build(arena, &modules);
  Strings kernels = {0};
  strings_extend(arena, &kernels, &plan->dropped);
  vec_each(name, undefined) {
    SymbolNode *node = map_get(&graph.undefined, *name);
    if (node) collect_droppable(&graph, reach, node, &kernels);
  }
  return kernels;
}

Strings unreached_symbols(Arena *arena, const Plan *plan, const HostReach *reach) {
  Modules modules = plan_linked_modules(arena, plan);
  SymbolGraph graph = graph_build(arena, &modules);
  SymbolNodes reached = {0};
  vec_each(module, &modules) {
    if (!(*module)->cubin) return plan->dropped;
  }
  vec_each(node, &graph.nodes) {
    if ((*node)->module && (*node)->symbol->kind != DEVICE_FUNCTION &&
        ((*node)->module->file || host_reaches(reach, &modules, (*node)->symbol)))
      vec_push(arena, &reached, *node);
  }
  graph_spread(&graph, &reached, TO_USES);
  Strings names = {0};
  vec_each(node, &graph.nodes) {
    if ((*node)->module && (*node)->symbol->kind != DEVICE_FUNCTION && !(*node)->via)
      vec_push(arena, &names, (*node)->name);
  }
  return names;
}

void note_dropped_kernels(Context *ctx, const Plan *plan) {
  if (!plan->dropped.count) return;
  Modules modules = plan_linked_modules(ctx->arena, plan);
  SymbolGraph graph = graph_build(ctx->arena, &modules);
  SymbolNodes undefined = {0};
  vec_each(node, &graph.nodes) {
    const DeviceSymbol *symbol = (*node)->symbol;
    if (!(*node)->module && symbol->kind != DEVICE_VARIABLE &&
        !device_symbol_is_builtin(symbol->name))
      vec_push(ctx->arena, &undefined, *node);
  }
  graph_spread(&graph, &undefined, TO_USERS);
  vec_each(name, &plan->dropped) {
    const SymbolNode *kernel = graph_find(&graph, *name);
    if (!kernel || !kernel->via) continue;
    Diagnostic *note = report(ctx, SEVERITY_NOTE, "kernel-dropped",
                              "kernel `%s` in %s is left out: it needs an undefined device "
                              "function, and nothing refers to it",
                              device_symbol_title(ctx->arena, *name), kernel->module->name);
    report_detail(ctx, note, "%s", graph_chain_text(ctx->arena, kernel, TO_USERS));
  }
}
