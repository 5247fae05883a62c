// Reports faults in device code that only the user can fix. Each message speaks in the terms of the
// source: it gives the demangled name, the files, and the fix.
#include "plan/private.h"

#include <inttypes.h>

enum { CONSTANT_LIMIT = 64 << 10, VARIABLES_SHOWN = 5, KERNELS_SHOWN = 3 };

const char *symbol_text(Arena *arena, const DeviceSymbol *symbol) {
  static const char *const kinds[] = {"kernel", "device function", "device variable"};
  return str_format(arena, "%s `%s`", kinds[symbol->kind],
                    device_symbol_title(arena, symbol->name));
}

static bool is_first_of_name(const SymbolGraph *graph, const SymbolNode *node) {
  return node->module &&
         (node->symbol->binding == STB_LOCAL || map_get(&graph->definitions, node->name) == node);
}

static bool report_duplicate(Context *ctx, const SymbolNode *first) {
  Strings files = {0};
  for (const SymbolNode *node = first; node; node = node->next_definition)
    if (node->symbol->binding != STB_WEAK) vec_push(ctx->arena, &files, node->module->name);
  if (files.count < 2) return true;
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "duplicate-symbol", "%s is defined %s",
             symbol_text(ctx->arena, first->symbol), files.count == 2 ? "twice" : "more than once");
  vec_each(file, &files) report_detail(ctx, error, "in %s", *file);
  if (first->symbol->kind == DEVICE_VARIABLE)
    report_fix(ctx, error,
               "if it is in a header, make it `inline`, or `extern` with a definition in one file");
  else
    report_fix(ctx, error, "keep one definition; if it is in a header, make it `%s`",
               first->symbol->kind == DEVICE_KERNEL ? "static" : "inline");
  return false;
}

bool report_duplicates(Context *ctx, const SymbolGraph *graph) {
  bool ok = true;
  vec_each(node, &graph->nodes) {
    if ((*node)->next_definition && is_first_of_name(graph, *node))
      ok &= report_duplicate(ctx, *node);
  }
  return ok;
}

// Orders symbols by size, largest first.
static int compare_sizes(const void *left, const void *right) {
  const SymbolNode *a = *(SymbolNode *const *)left, *b = *(SymbolNode *const *)right;
  if (a->symbol->size != b->symbol->size) return a->symbol->size < b->symbol->size ? 1 : -1;
  return (a->module_index > b->module_index) - (a->module_index < b->module_index);
}

bool report_constant_overflow(Context *ctx, const SymbolGraph *graph) {
  SymbolNodes constants = {0};
  uint64_t total = 0;
  vec_each(node, &graph->nodes) {
    if (!is_first_of_name(graph, *node) || (*node)->symbol->space != SPACE_CONSTANT) continue;
    vec_push(ctx->arena, &constants, *node);
    total += (*node)->symbol->size;
  }
  if (total <= CONSTANT_LIMIT) return true;
  vec_sort(&constants, compare_sizes);
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "constant-overflow",
             "the __constant__ variables take %" PRIu64 " bytes, and one image has room for %d",
             total, CONSTANT_LIMIT);
  for (size_t i = 0; i < constants.count && i < VARIABLES_SHOWN; i++) {
    const SymbolNode *node = constants.items[i];
    report_detail(ctx, error, "%" PRIu64 " bytes: `%s` in %s", node->symbol->size,
                  device_symbol_title(ctx->arena, node->name), node->module->name);
  }
  report_fix(ctx, error, "make the largest `__device__` in place of `__constant__`");
  return false;
}

static SymbolNodes spread_from(const SymbolGraph *graph, SymbolNode *start) {
  SymbolNodes starts = {0};
  vec_push(graph->arena, &starts, start);
  return graph_spread(graph, &starts, TO_USES);
}

void report_register_limit(Context *ctx, const SymbolGraph *graph, const char *kernel,
                           unsigned allowed, const char *callee, unsigned needed) {
  Arena *arena = ctx->arena;
  SymbolNode *from = graph_find(graph, kernel), *to = graph_find(graph, callee);
  Diagnostic *error = report(
      ctx, SEVERITY_ERROR, "register-limit", "`%s` needs more registers than kernel `%s` may use",
      device_symbol_title(arena, callee), device_symbol_title(arena, kernel));
  report_detail(ctx, error, "the kernel%s%s is held to %u by its launch bounds or -maxrregcount",
                from && from->module ? " in " : "", from && from->module ? from->module->name : "",
                allowed);
  report_detail(ctx, error, "the function%s%s needs %u", to && to->module ? " in " : "",
                to && to->module ? to->module->name : "", needed);
  if (from) spread_from(graph, from);
  if (from && to && to->via) report_detail(ctx, error, "%s", graph_chain_text(arena, to, TO_USES));
  report_fix(ctx, error,
             "compile the function's file with -maxrregcount=%u, or loosen the launch bounds",
             allowed);
}

bool report_register_limits(Context *ctx, const SymbolGraph *graph) {
  enum { NO_LIMIT = 255 };
  bool ok = true;
  vec_each(each, &graph->nodes) {
    const DeviceSymbol *kernel = (*each)->symbol;
    if (kernel->kind != DEVICE_KERNEL || !kernel->max_registers ||
        kernel->max_registers >= NO_LIMIT)
      continue;
    SymbolNodes callees = spread_from(graph, *each);
    vec_each(callee, &callees) {
      const DeviceSymbol *symbol = (*callee)->symbol;
      if (symbol->kind != DEVICE_FUNCTION || symbol->registers <= kernel->max_registers) continue;
      report_register_limit(ctx, graph, kernel->name, kernel->max_registers, symbol->name,
                            symbol->registers);
      ok = false;
    }
  }
  return ok;
}

bool report_id_clashes(Context *ctx, const Modules *modules) {
  Map by_id = {0};
  bool ok = true;
  vec_each(each, modules) {
    Module *module = *each, *other = module->id ? map_get(&by_id, module->id) : NULL;
    if (module->id && !other) map_put(ctx->arena, &by_id, module->id, module);
    if (!other || modules_are_twins(module, other)) continue;
    Diagnostic *error =
        report(ctx, SEVERITY_ERROR, "module-id-clash",
               "%s and %s are different device code with one module id", other->name, module->name);
    report_detail(ctx, error,
                  "both come from %s, and nvcc makes the id from a source's path and its first "
                  "global symbol, or else a seed",
                  module_id_source(ctx->arena, module->id));
    report_fix(ctx, error,
               "give each compilation its own `nvcc --frandom-seed=NUMBER`; if they share a global "
               "symbol, "
               "compile each through a file of its own that #includes the source");
    ok = false;
  }
  return ok;
}

// Returns, for each node, how many of the functions that it calls lead into a cycle of calls. It
// peels off the nodes that call nothing, again and again. What is left is recursive, or calls
// something that is.
static size_t *count_calls_into_cycles(const SymbolGraph *graph) {
  SymbolNodes leaves = {0};
  size_t *left = arena_array(graph->arena, size_t, graph->nodes.count);
  vec_each(node, &graph->nodes) {
    // A variable's value, or a kernel that is launched, adds nothing to the stack.
    vec_each(used, &(*node)->uses) left[(*node)->index] += (*used)->symbol->kind == DEVICE_FUNCTION;
    if (!left[(*node)->index]) vec_push(graph->arena, &leaves, *node);
  }
  for (size_t i = 0; i < leaves.count; i++) {
    const SymbolNode *leaf = leaves.items[i];
    vec_each(user, &leaf->users) {
      if (leaf->symbol->kind == DEVICE_FUNCTION && !--left[(*user)->index])
        vec_push(graph->arena, &leaves, *user);
    }
  }
  return left;
}

// Returns a recursive function that `node` leads to, or NULL. `left` comes from
// count_calls_into_cycles, and a walk through the nodes that it counts must end up going round a
// cycle.
static const SymbolNode *find_recursion(const SymbolGraph *graph, const size_t *left,
                                        const SymbolNode *node) {
  bool *seen = arena_array(graph->arena, bool, graph->nodes.count);
  while (left[node->index] && !seen[node->index]) {
    seen[node->index] = true;
    size_t i = 0;
    while (node->uses.items[i]->symbol->kind != DEVICE_FUNCTION ||
           !left[node->uses.items[i]->index])
      i++;
    node = node->uses.items[i];
  }
  return left[node->index] ? node : NULL;
}

// Returns the function that makes a kernel's stack size unknown, or NULL, and sets `what` to the
// reason. Afterwards `via` leads from that function back to the kernel.
static const SymbolNode *find_stack_cause(const SymbolGraph *graph, const size_t *left,
                                          SymbolNode *kernel, const char **what) {
  SymbolNodes reached = spread_from(graph, kernel);
  const SymbolNode *cause = find_recursion(graph, left, kernel);
  *what = "is recursive";
  if (cause) return cause;
  *what = "calls through a pointer";
  vec_each(node, &reached) {
    if ((*node)->symbol->calls_indirectly) return *node;
  }
  return NULL;
}

void warn_of_unknown_stacks(Context *ctx, const SymbolGraph *graph, const Strings *kernels,
                            const char *option) {
  Arena *arena = ctx->arena;
  Map warnings = {0};
  const size_t *left = count_calls_into_cycles(graph);
  vec_each(name, kernels) {
    SymbolNode *kernel = graph_find(graph, *name);
    const char *what = NULL;
    const SymbolNode *cause = kernel ? find_stack_cause(graph, left, kernel, &what) : NULL;
    const char *reason =
        cause ? str_format(arena, "`%s` in %s %s", device_symbol_title(arena, cause->name),
                           cause->module->name, what)
              : "it uses recursion, an indirect call or alloca";
    void **slot = map_slot(arena, &warnings, reason);
    if (!*slot) {
      *slot = report(ctx, SEVERITY_WARNING, "stack-size-unknown",
                     "a kernel's stack size cannot be determined: %s", reason);
      report_fix(ctx, *slot, "set enough with cudaDeviceSetLimit(cudaLimitStackSize, ...)%s%s",
                 option ? ", and then pass " : "", option ? option : "");
    }
    Diagnostic *warning = *slot;
    if (warning->details.count < KERNELS_SHOWN)
      report_detail(ctx, warning, "kernel %s",
                    cause ? graph_chain_text(arena, cause, TO_USES)
                          : str_format(arena, "`%s`", device_symbol_title(arena, *name)));
    else if (warning->details.count == KERNELS_SHOWN)
      report_detail(ctx, warning, "and more kernels");
  }
}

void report_mismatch(Context *ctx, const SymbolGraph *graph, const char *name) {
  const SymbolNode *node = graph_find(graph, name);
  bool is_variable = node && node->symbol->kind == DEVICE_VARIABLE;
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "declarations-differ", "`%s` has %s in different files",
             device_symbol_title(ctx->arena, name),
             !node         ? "different types"
             : is_variable ? "different sizes"
                           : "different parameters or results");
  vec_each(module, &graph->modules) {
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      if (!str_equal(symbol->name, name) || error->details.count > VARIABLES_SHOWN) continue;
      report_detail(
          ctx, error, "%s %s it%s", (*module)->name, symbol->defined ? "defines" : "declares",
          is_variable ? str_format(ctx->arena, " with %" PRIu64 " bytes", symbol->size) : "");
    }
  }
  report_fix(ctx, error,
             "declare it once, in a header that the file which defines it includes too, and "
             "compile them all again");
}

void report_shared_overflow(Context *ctx, const SymbolGraph *graph, const char *kernel,
                            unsigned size, unsigned room) {
  SymbolNode *node = graph_find(graph, kernel);
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "shared-overflow",
             "kernel `%s` has %u bytes of static shared memory, and there is room for %u",
             device_symbol_title(ctx->arena, kernel), size, room);
  SymbolNodes reached = node ? spread_from(graph, node) : (SymbolNodes){0}, arrays = {0};
  vec_each(each, &reached) {
    if ((*each)->module && (*each)->symbol->space == SPACE_SHARED)
      vec_push(ctx->arena, &arrays, *each);
  }
  vec_sort(&arrays, compare_sizes);
  for (size_t i = 0; i < arrays.count && i < VARIABLES_SHOWN; i++) {
    const SymbolNode *array = arrays.items[i];
    report_detail(ctx, error, "%" PRIu64 " bytes in `%s` of %s", array->symbol->size,
                  device_symbol_title(ctx->arena, array->via->name), array->module->name);
  }
  report_fix(ctx, error,
             "make the largest array `extern __shared__`, give its size at the launch, and allow "
             "that with cudaFuncAttributeMaxDynamicSharedMemorySize");
}
