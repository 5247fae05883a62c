// Works out what an image lacks for an architecture that only some of its modules were compiled
// for. An image has one linked program for each architecture. That program holds the modules that
// have code for it, less the kernels that need one of the other, *absent* modules. The CUDA runtime
// then fails only the launch of a kernel that is missing, as it does in nvcc's images.
#include "plan/private.h"

static bool is_served_by_all(const Image *image, Arch arch) {
  vec_each(module, &image->modules) {
    if (!module_serves(*module, arch)) return false;
  }
  return true;
}

bool may_have_kernels(const Cubin *symbols) {
  for (size_t i = 0; symbols && i < symbols->symbols.count; i++)
    if (is_users_kernel(symbols->symbols.items[i])) return true;
  return !symbols;
}

// An image as it is for one architecture. A source may call into another file only for some
// architectures, so each architecture has a graph of its own.
typedef struct ArchView {
  SymbolGraph graph; // The graph of the modules that are not absent
  // For each name that an absent module defines, a SymbolNode with that module and symbol.
  Map absent;
  bool is_exact;    // The graph has each module's symbols for this very architecture
  SymbolNodes lost; // The names in `absent` that are used, and then all that needs them
  Modules barred;   // Modules that count as absent, though they have code for it
} ArchView;

static void add_absent(Arena *arena, Module *module, const Cubin *symbols, Map *absent) {
  for (size_t i = 0; symbols && i < symbols->symbols.count; i++) {
    const DeviceSymbol *symbol = symbols->symbols.items[i];
    if (symbol->defined && symbol->binding != STB_LOCAL)
      map_put(arena, absent, symbol->name,
              arena_copy(arena, &(SymbolNode){symbol->name, module, .symbol = symbol},
                         sizeof(SymbolNode)));
  }
}

// Returns the view in which the `barred` modules count as absent. Its `lost` is not set yet.
static ArchView view_without(Context *ctx, const PlanRequest *request, const Image *image,
                             Arch arch, Modules barred) {
  Arena *arena = ctx->arena;
  ArchView view = {.is_exact = true, .barred = barred};
  Modules present = {0};
  VEC(const Cubin *) tables = {0};
  vec_each(each, &image->modules) {
    Module *module = *each;
    const Cubin *any = module_symbols(arena, request, module);
    const FatbinEntry *entry = image_entry(image, each_at, arch);
    if (module_is_device_runtime(module)) {
      vec_push(arena, &present, module);
      vec_push(arena, &tables, any);
      continue;
    }
    const Cubin *own = entry ? entry_symbols(ctx, request, module, entry) : NULL;
    if (!entry || modules_hold(&barred, module)) {
      add_absent(arena, module, own ? own : any, &view.absent);
      continue;
    }
    view.is_exact &= own != NULL;
    vec_push(arena, &present, module);
    vec_push(arena, &tables, own ? own : any);
  }
  view.graph = graph_of_symbols(arena, &present, tables.items);
  return view;
}

// Returns the nodes of the absent names that are used, and then all the nodes that need them. With
// `only_variables`, it starts from the absent variables alone.
static SymbolNodes spread_absence(const ArchView *view, bool only_variables) {
  SymbolNodes missing = {0};
  vec_each(each, &view->graph.nodes) {
    const SymbolNode *node = *each;
    if (view->is_exact && !node->module && map_has(&view->absent, node->name) &&
        (!only_variables || node->symbol->kind == DEVICE_VARIABLE))
      vec_push(view->graph.arena, &missing, *each);
  }
  return graph_spread(&view->graph, &missing, TO_USERS);
}

// Returns the first module through which the program could reach an absent variable, or NULL.
// nvlink cannot drop a variable that holds an address, or a kernel that device code launches. If
// one of those leads to an absent variable, the program would use the empty definition that cuweld
// supplies, and get wrong values in silence. So such a module has to be left out whole.
static Module *find_leak(const PlanRequest *request, const Image *image, const ArchView *view) {
  SymbolNodes users = spread_absence(view, true);
  vec_each(user, &users) {
    const DeviceSymbol *symbol = (*user)->symbol;
    bool stays =
        symbol->kind == DEVICE_VARIABLE || (symbol->kind == DEVICE_KERNEL && symbol->address_taken);
    // The host's table of virtual functions has the same name as the device's, so a reference to
    // that name does not reach the device's.
    if ((*user)->module && stays && !str_starts(symbol->name, "_ZT") &&
        ((*user)->module->file || host_reaches(&request->reach, &image->modules, symbol)))
      return (*user)->module;
  }
  return NULL;
}

static ArchView view_of(Context *ctx, const PlanRequest *request, const Image *image, Arch arch) {
  Modules barred = {0};
  ArchView view = view_without(ctx, request, image, arch, barred);
  for (Module *leak = NULL; (leak = find_leak(request, image, &view));) {
    vec_push(ctx->arena, &barred, leak);
    view = view_without(ctx, request, image, arch, barred);
  }
  view.lost = spread_absence(&view, false);
  return view;
}

static bool is_lost_kernel(const SymbolNode *node) {
  return node->via && node->module && node->symbol->kind == DEVICE_KERNEL;
}

// Only the kernels of a module that registers with the image can be launched in it.
static bool launches_from(const Sharing *sharing, const Module *module) {
  return !module_is_device_runtime(module) && !sharing_copies(sharing, module);
}

// Whether any kernel that can be launched is left. A module whose symbols are unknown may have one.
static bool keeps_a_kernel(const ArchView *view, const Sharing *sharing) {
  vec_each(module, &view->graph.modules) {
    if (!view->graph.symbols[module_at] && launches_from(sharing, *module)) return true;
  }
  vec_each(each, &view->graph.nodes) {
    const SymbolNode *node = *each;
    if (node->module && !node->via && is_users_kernel(node->symbol) &&
        launches_from(sharing, node->module))
      return true;
  }
  return false;
}

// Adds the empty definitions that nvlink will demand for the absent names. It wants a definition of
// every variable and kernel, even one that only dropped kernels use. It removes the functions that
// only dropped kernels call, unless an address is taken.
static void add_blanks(Arena *arena, const ArchView *view, ArchGap *gap) {
  bool keeps_functions = false;
  vec_each(node, &view->lost) keeps_functions |= (*node)->symbol->address_taken;
  vec_each(each, &view->lost) {
    const SymbolNode *node = *each, *definition = map_get(&view->absent, node->name);
    if (node->module) break;
    EmptyDefinition blank = {.symbol = *definition->symbol};
    if (node->symbol->size) blank.symbol.size = node->symbol->size;
    if (keeps_functions && blank.symbol.kind == DEVICE_FUNCTION)
      blank.prototype = cubin_prototype(
          arena, view->graph.symbols[node->users.items[0]->module_index], node->symbol);
    if (blank.symbol.kind != DEVICE_FUNCTION || blank.prototype.count)
      vec_push(arena, &gap->blanks, blank);
  }
}

static ArchGap gap_of(Arena *arena, const ArchView *view, Arch arch) {
  ArchGap gap = {arch, .barred = view->barred};
  vec_each(node, &view->lost) {
    if (is_lost_kernel(*node)) vec_push(arena, &gap.lost, (*node)->name);
  }
  Map lost = {0};
  vec_each(name, &gap.lost) map_add(arena, &lost, *name);
  vec_each(each, &view->graph.nodes) {
    const SymbolNode *node = *each;
    if (node->module && node->symbol->kind != DEVICE_FUNCTION && !map_has(&lost, node->name))
      vec_push(arena, &gap.kept, node->name);
  }
  add_blanks(arena, view, &gap);
  return gap;
}

Arches arches_with_kernels(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                           const Image *image) {
  Arches arches = {0};
  vec_each(arch, &image->arches) {
    if (!is_served_by_all(image, *arch)) {
      ArchView view = view_of(ctx, request, image, *arch);
      if (!keeps_a_kernel(&view, sharing)) continue;
    }
    vec_push(ctx->arena, &arches, *arch);
  }
  return arches;
}

static void note_gap(Context *ctx, const ArchView *view, const ArchGap *gap) {
  Arena *arena = ctx->arena;
  SymbolNode *const *kernel = view->lost.items;
  while (!is_lost_kernel(*kernel)) kernel++;
  const SymbolNode *cause = *kernel;
  while (cause->via != cause) cause = cause->via;
  const Module *lacking = ((const SymbolNode *)map_get(&view->absent, cause->name))->module;
  size_t more = gap->lost.count - 1;
  Diagnostic *note =
      report(ctx, SEVERITY_NOTE, "architecture-dropped", "%s is left out for %s in %s%s",
             arch_name(arena, "sm_", gap->arch), symbol_text(arena, (*kernel)->symbol),
             (*kernel)->module->name, more ? str_format(arena, ", and for %zu more", more) : "");
  report_detail(ctx, note, "it needs %s, which has only %s", lacking->name,
                module_targets_text(arena, lacking));
  report_detail(ctx, note, "%s", graph_chain_text(arena, *kernel, TO_USERS));
}

Image with_gaps(Context *ctx, const PlanRequest *request, Image image) {
  vec_each(arch, &image.arches) {
    if (is_served_by_all(&image, *arch)) continue;
    ArchView view = view_of(ctx, request, &image, *arch);
    vec_each(module, &view.barred)
      report_detail(ctx,
                    report(ctx, SEVERITY_NOTE, "architecture-dropped",
                           "%s is left out for all of %s", arch_name(ctx->arena, "sm_", *arch),
                           (*module)->name),
                    "one of its pointers, or a kernel that device code launches, leads to a "
                    "variable of a file that lacks it");
    if (!view.lost.count && !view.barred.count) continue;
    ArchGap gap = gap_of(ctx->arena, &view, *arch);
    if (gap.lost.count) note_gap(ctx, &view, &gap);
    vec_push(ctx->arena, &image.gaps, gap);
  }
  return image;
}

const char *find_stranded(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                          const Image *image) {
  Arena *arena = ctx->arena;
  Map held = {0}, lost = {0};
  Modules barred = {0};
  vec_each(arch, &image->arches) {
    if (is_served_by_all(image, *arch)) return NULL;
  }
  vec_each(arch, &image->arches) {
    ArchView view = view_of(ctx, request, image, *arch);
    vec_each(node, &view.graph.nodes) {
      if ((*node)->module) map_add(arena, is_lost_kernel(*node) ? &lost : &held, (*node)->name);
    }
    modules_extend(arena, &barred, &view.barred);
  }
  vec_each(each, &image->modules) {
    const Module *module = *each;
    const Cubin *symbols = module_symbols(arena, request, module);
    bool is_absent = !module_serves_any(module, &image->arches) || modules_hold(&barred, module);
    if (!launches_from(sharing, module)) continue;
    if (!symbols && is_absent) return str_format(arena, "the code in %s", module->name);
    for (size_t i = 0; symbols && i < symbols->symbols.count; i++) {
      const DeviceSymbol *symbol = symbols->symbols.items[i];
      if ((is_users_kernel(symbol) || (symbol->defined && symbol_is_state(symbol))) &&
          !map_has(&held, symbol->name) && (is_absent || map_has(&lost, symbol->name)) &&
          (module->file || host_reaches(&request->reach, &image->modules, symbol)))
        return str_format(arena, "%s in %s", symbol_text(arena, symbol), module->name);
    }
  }
  return NULL;
}

void want_symbols_of_gaps(Arena *arena, const PlanRequest *request, const Image *image,
                          UnreadCodeList *unread) {
  vec_each(arch, &image->arches) {
    if (is_served_by_all(image, *arch)) continue;
    vec_each(module, &image->modules) {
      const FatbinEntry *entry = image_entry(image, module_at, *arch);
      if (module_is_device_runtime(*module)) continue;
      if (entry) want_entry_symbols(arena, request, (UnreadCode){*module, entry, *arch}, unread);
      want_module_symbols(arena, request, *module, unread);
    }
  }
}
