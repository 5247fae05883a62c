// Divides the modules into images where old links are being replaced. The image that replaces an
// old link inherits that link's modules, architectures and options. So two old links stay two
// images, unless their device code joins them.
#include "plan/private.h"

// Whether the module was in this old link. The device runtime never counts, since it goes to
// whichever image needs it.
static bool covers(const InheritedSettings *inherited, const Module *module) {
  return !module_is_device_runtime(module) &&
         map_has(&inherited->ids, module->id ? module->id : module->name);
}

static bool is_covered(const PlanRequest *request, const Module *module) {
  vec_each(inherited, &request->inherited_list) {
    if (covers(inherited, module)) return true;
  }
  return false;
}

// Removes nvlink's lists of the kernels and variables to keep. Such a list was written for the old
// link's modules alone, and would drop those of any other.
static LinkOptions without_lists(Arena *arena, LinkOptions options) {
  Strings kept = {0};
  vec_each(word, &options.nvlink) {
    if (!str_listed(*word, "-kernels-used=* -variables-used=*")) vec_push(arena, &kept, *word);
  }
  options.nvlink = kept;
  return options;
}

// Returns one image of these modules, with the options and architectures of every old link that had
// one of them.
static Image image_of(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                      Modules modules) {
  Arena *arena = ctx->arena;
  LinkOptions options = *request->options;
  OldArches old = {.is_pending = true};
  vec_each(inherited, &request->inherited_list) {
    bool covers_any = false, covers_all = true;
    vec_each(module, &modules) {
      covers_any |= covers(inherited, *module);
      covers_all &= covers(inherited, *module) || module_is_device_runtime(*module);
    }
    if (!covers_any) continue;
    LinkOptions older = covers_all ? inherited->options : without_lists(arena, inherited->options);
    old.is_pending &= inherited->is_pending;
    options = options_inherit(arena, options, &older);
    vec_each(arch, &older.arches) arches_add(arena, &old.arches, *arch);
  }
  vec_each(module, &modules) {
    if (!is_covered(request, *module)) vec_push(arena, &old.newcomers, *module);
  }
  // If a claimed library's link turned off the warning of unknown stack sizes, so does this one.
  // The library's recursion makes its users' stack sizes unknown too.
  bool suppresses = false;
  vec_each(use, &sharing->uses)
    suppresses |= use->shares_state && use->library->stacks == STACKS_SUPPRESSED;
  if (suppresses && !strings_contain(&options.nvlink, SUPPRESS_STACK_WARNING)) {
    options.nvlink.capacity = 0; // So that it is copied before it grows
    vec_push(arena, &options.nvlink, SUPPRESS_STACK_WARNING);
  }
  Image image = {modules, .options = arena_copy(arena, &options, sizeof options)};
  return with_arches(ctx, request, sharing, image, &old);
}

// Joins the module at `index` with the first module that had the same key. `firsts` holds that
// module's index for each key.
static void join_by_key(Arena *arena, ModuleGroups groups, Map *firsts, const char *key,
                        size_t index) {
  void **first = map_slot(arena, firsts, key);
  if (!*first) *first = arena_copy(arena, &index, sizeof index);
  groups_join(groups, *(const size_t *)*first, index);
}

// Returns the old link that a module of loose LTO-IR is taken to belong to, or NULL. Such code is
// on the line to be called, and a placeholder is a link that lacked something. So if there is
// exactly one placeholder, the two belong together. To learn that from symbols would mean compiling
// the LTO-IR alone, which takes a minute for a library such as cuSOLVERDx.
static const InheritedSettings *link_that_calls(const PlanRequest *request, const Module *module) {
  const InheritedSettings *placeholder = NULL;
  size_t count = 0;
  vec_each(inherited, &request->inherited_list) {
    if (inherited->is_pending) placeholder = inherited;
    count += inherited->is_pending;
  }
  return count == 1 && is_loose_ltoir(module) && !is_covered(request, module) ? placeholder : NULL;
}

// Returns the groups of modules that stay together in any case: those of each old link, and those
// of each library. Of the modules that no old link covered, the output's own are one more group,
// and the libraries' are another.
static ModuleGroups links_of(Arena *arena, const PlanRequest *request, const Modules *modules) {
  ModuleGroups links = groups_create(arena, modules->count);
  Map firsts = {0};
  vec_each(each, modules) {
    const Module *module = *each;
    bool is_librarys = module->origin == ORIGIN_LIBRARY;
    if (module_is_device_runtime(module)) continue;
    vec_each(inherited, &request->inherited_list) {
      if (covers(inherited, module) || inherited == link_that_calls(request, module))
        join_by_key(arena, links, &firsts, str_format(arena, "link %zu", inherited_at), each_at);
    }
    if (is_librarys)
      join_by_key(arena, links, &firsts, str_format(arena, "file %p", module->file), each_at);
    if (!is_covered(request, module))
      join_by_key(arena, links, &firsts, is_librarys ? "libraries" : "own", each_at);
  }
  return links;
}

static bool defines(const SymbolGraph *graph, ModuleGroups links, size_t link, const char *name) {
  for (const SymbolNode *node = map_get(&graph->definitions, name); node;
       node = node->next_definition)
    if (groups_find(links, node->module_index) == link) return true;
  return false;
}

// Joins two links if one uses a symbol that it does not define, and the other defines it.
static void join_by_needs(const SymbolGraph *graph, ModuleGroups links, ModuleGroups groups) {
  vec_each(node, &graph->nodes)
    vec_each(used, &(*node)->uses) {
      const Module *definer = (*used)->module;
      if (!definer || module_is_device_runtime(definer) ||
          module_is_device_runtime((*node)->module))
        continue;
      size_t link = groups_find(links, (*node)->module_index);
      if (link != groups_find(links, (*used)->module_index) &&
          !defines(graph, links, link, (*used)->name))
        groups_join(groups, (*node)->module_index, (*used)->module_index);
    }
}

// Whether nvlink has asked for a symbol of which the graph does not show who needs it and who has
// it. All the modules must then go into one image. The result is false while some code is still
// unread, since the next try may show more.
static bool has_unexplained_need(const PlanRequest *request, const SymbolGraph *graph) {
  bool any_unknown = false;
  UnreadCodeList unread = {0};
  vec_each(module, &graph->modules) {
    any_unknown |= !graph->symbols[module_at];
    want_module_symbols(graph->arena, request, *module, &unread);
  }
  if (unread.count) return false;
  vec_each(name, &request->wanted) {
    const SymbolNode *node = map_get(&graph->definitions, *name);
    bool is_explained = !node;
    for (; node; node = node->next_definition)
      vec_each(user, &node->users) is_explained |= (*user)->module != node->module;
    if (any_unknown || !is_explained) return true;
  }
  return false;
}

// Whether a group calls the device runtime, or has a module whose calls are unknown.
static bool needs_runtime(const SymbolGraph *graph, ModuleGroups groups, size_t group) {
  vec_each(module, &graph->modules) {
    if (!graph->symbols[module_at] && groups_find(groups, module_at) == group) return true;
  }
  vec_each(node, &graph->nodes) {
    if (!(*node)->module || !module_is_device_runtime((*node)->module)) continue;
    vec_each(user, &(*node)->users) {
      if (groups_find(groups, (*user)->module_index) == group) return true;
    }
  }
  return false;
}

// Joins all the modules that call the device runtime. It has variables, and so can register with
// only one image.
static void join_runtime_users(const PlanRequest *request, const SymbolGraph *graph,
                               ModuleGroups groups) {
  Map *firsts = arena_new(graph->arena, Map);
  vec_each(node, &graph->nodes) {
    if (!(*node)->module || !module_is_device_runtime((*node)->module)) continue;
    vec_each(user, &(*node)->users) {
      if (!module_is_device_runtime((*user)->module))
        join_by_key(graph->arena, groups, firsts, "", (*user)->module_index);
    }
  }
  // LTO-IR shows no calls, but an old link's list of modules shows that it took the device runtime.
  vec_each(runtime, &graph->modules) {
    for (size_t i = 0; module_is_device_runtime(*runtime) && i < request->inherited_list.count;
         i++) {
      const InheritedSettings *inherited = &request->inherited_list.items[i];
      vec_each(module, &graph->modules) {
        if (!inherited->is_pending && map_has(&inherited->ids, (*runtime)->id) &&
            covers(inherited, *module))
          join_by_key(graph->arena, groups, firsts, "", module_at);
      }
    }
  }
}

// Returns each group's modules, with the device runtime added to every group that may need it. If
// none shows a need, the first group gets it.
static ModuleLists groups_with_runtime(const SymbolGraph *graph, ModuleGroups groups) {
  Arena *arena = graph->arena;
  ModuleLists lists = {0};
  bool is_placed = false;
  Modules runtimes = {0};
  vec_each(first, &graph->modules) {
    if (module_is_device_runtime(*first)) vec_push(arena, &runtimes, *first);
    if (groups_find(groups, first_at) != first_at || module_is_device_runtime(*first)) continue;
    bool takes_runtime = needs_runtime(graph, groups, first_at);
    Modules modules = {0};
    vec_each(module, &graph->modules) {
      if (module_is_device_runtime(*module) ? takes_runtime
                                            : groups_find(groups, module_at) == first_at)
        vec_push(arena, &modules, *module);
    }
    is_placed |= takes_runtime;
    vec_push(arena, &lists, modules);
  }
  if (!lists.count) vec_push(arena, &lists, (Modules){0});
  if (!is_placed) modules_extend(arena, lists.items, &runtimes);
  return lists;
}

static Images images_of(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                        const SymbolGraph *graph) {
  ModuleGroups groups = links_of(ctx->arena, request, &graph->modules);
  join_by_needs(graph, links_of(ctx->arena, request, &graph->modules), groups);
  join_runtime_users(request, graph, groups);
  join_by_weak_variables(graph, groups);
  join_by_addresses(graph, groups);
  join_unknown(graph, groups);
  Images images = {0};
  ModuleLists lists = groups_with_runtime(graph, groups);
  vec_each(modules, &lists)
    vec_push(ctx->arena, &images, image_of(ctx, request, sharing, *modules));
  return images;
}

// Builds the graph with the symbols that earlier tries have learnt by compiling.
static SymbolGraph graph_as_known(Arena *arena, const PlanRequest *request,
                                  const Modules *modules) {
  const Cubin **symbols = arena_array(arena, const Cubin *, modules->count);
  vec_each(module, modules) symbols[module_at] = module_symbols(arena, request, *module);
  return graph_of_symbols(arena, modules, symbols);
}

static Images one_image(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                        const Modules *modules) {
  Images images = {0};
  vec_push(ctx->arena, &images, image_of(ctx, request, sharing, *modules));
  return images;
}

Images images_by_inherited(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                           const Modules *modules) {
  bool is_one = request->inherited_list.count == 1;
  vec_each(module, modules)
    is_one &= is_covered(request, *module) || module_is_device_runtime(*module);
  if (is_one || !request->inherited_list.count || request->options->product != PRODUCT_OBJECT)
    return one_image(ctx, request, sharing, modules);
  SymbolGraph graph = graph_as_known(ctx->arena, request, modules);
  if (has_unexplained_need(request, &graph)) return one_image(ctx, request, sharing, modules);
  return images_of(ctx, request, sharing, &graph);
}
