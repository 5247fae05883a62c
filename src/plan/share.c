// Decides which modules of shared libraries the output copies, and which it claims.
//
// A device call works only inside one image, so a library's module that the output calls is linked
// into the output's image too. If the code that is called touches no variable and no function
// address, that copy is all, and the library goes on as before. Otherwise the module must exist
// once. The output then claims it, with every module that shares that state, and at run time they
// register with the output's image in place of their library's.
//
// This is the one place for that rule. A link at load applies what was decided here: see
// link/summary.c. link/joins.c decides which files may be joined though no symbol asks for it.
#include "plan/private.h"

// What is needed to divide the modules into those that are claimed, copied and left alone. A module
// is known by its position in `graph`.
typedef struct Division {
  Context *ctx;
  const PlanRequest *request;
  SymbolGraph graph;   // The output's own modules first, then each library's
  size_t *starts;      // For each library, the position of its first module
  ModuleGroups groups; // The modules that must register with one image
  bool *claimed;       // For each group, whether the output's images take it
  bool *linked;        // For each module, whether it is claimed or copied
  Sharing result;
} Division;

static size_t module_count(const Division *division) { return division->graph.modules.count; }

static size_t library_count(const Division *division) { return division->request->libraries.count; }

static const Library *library_at(const Division *division, size_t index) {
  return division->request->libraries.items[index];
}

// Returns a library's module as other files see it. A library's device runtime shows no symbols,
// since every file that needs one has its own.
static Module *visible_form(Arena *arena, Module *module) {
  if (!module_is_device_runtime(module)) return module;
  Module *blank = arena_copy(arena, module, sizeof *module);
  blank->cubin = blank->all = arena_new(arena, Cubin);
  return blank;
}

// Removes the edges to the output's device runtime. A library's calls would resolve to it in the
// graph, though they run with the library's own.
static void forget_runtime_users(const SymbolGraph *graph) {
  vec_each(node, &graph->nodes) {
    if ((*node)->module && module_is_device_runtime((*node)->module)) (*node)->users.count = 0;
  }
}

static Division start(Context *ctx, const PlanRequest *request) {
  Division division = {ctx, request,
                       .starts = arena_array(ctx->arena, size_t, request->libraries.count)};
  Modules all = {0};
  vec_each(module, &request->modules) vec_push(ctx->arena, &all, *module);
  for (size_t i = 0; i < request->libraries.count; i++) {
    division.starts[i] = all.count;
    vec_each(module, &request->libraries.items[i]->modules)
      vec_push(ctx->arena, &all, visible_form(ctx->arena, *module));
  }
  division.graph = graph_build(ctx->arena, &all);
  forget_runtime_users(&division.graph);
  return division;
}

typedef VEC(size_t) Indices;

static void add_module(const Division *division, Indices *indices, size_t library, size_t module) {
  const Modules *modules = &library_at(division, library)->modules;
  if (module < modules->count && !module_is_device_runtime(modules->items[module]))
    vec_push(division->ctx->arena, indices, division->starts[library] + module);
}

// Returns the positions of a library's modules, apart from its device runtime.
static Indices own_modules(const Division *division, size_t library) {
  Indices indices = {0};
  for (size_t i = 0; i < library_at(division, library)->modules.count; i++)
    add_module(division, &indices, library, i);
  return indices;
}

// Returns the positions of the other libraries' modules that this library claimed when it was
// linked. A loose claim counts only once the two libraries are in one join group.
static Indices claims_of(const Division *division, size_t library) {
  const Record *record = &library_at(division, library)->record;
  Indices indices = {0};
  vec_each(claim, &record->claims) {
    for (size_t i = 0; i < library_count(division); i++) {
      const Library *other = library_at(division, i);
      if (claim->module < other->modules.count &&
          digest_equal(other->record.identity, record->libraries.items[claim->library].identity) &&
          (!claim->is_loose ||
           other->modules.items[claim->module]->circle == library_at(division, library)->circle))
        add_module(division, &indices, i, claim->module);
    }
  }
  return indices;
}

static bool has_unknown_symbols(const Library *library) {
  vec_each(module, &library->modules) {
    if (!(*module)->cubin && !module_is_device_runtime(*module)) return true;
  }
  return false;
}

// Joins all the modules of a library that can only be claimed whole, with those that it has claimed
// itself. Whoever takes over some of what a library claimed must take all of it, and the library's
// own modules too. A library with a static runtime can send its calls to only one other file's
// runtime. nvcc's code registers an image only once all its modules have called, so a foreign
// library or an outer link is taken whole, from however many libraries. So is a library that is
// incomplete, or whose symbols are unknown.
static void join_libraries(Division *division) {
  for (size_t i = 0; i < library_count(division); i++) {
    const Library *library = library_at(division, i);
    Indices members = claims_of(division, i), own = own_modules(division, i);
    if (members.count || library->static_runtime || library->record.missing ||
        library->is_foreign || library->outer_link || has_unknown_symbols(library)) {
      vec_each(index, &own) vec_push(division->ctx->arena, &members, *index);
    }
    for (size_t k = 0; library->outer_link && k < i; k++) {
      if (library_at(division, k)->outer_link != library->outer_link) continue;
      Indices others = own_modules(division, k);
      vec_each(index, &others) vec_push(division->ctx->arena, &members, *index);
    }
    vec_each(index, &members) groups_join(division->groups, members.items[0], *index);
  }
}

static void claim(Division *division, size_t module) {
  division->claimed[groups_find(division->groups, module)] = true;
}

static bool is_claimed(const Division *division, size_t module) {
  return division->claimed[groups_find(division->groups, module)];
}

// Whether the link of `library` used `other` as it is now.
static bool saw(const Library *library, const Library *other) {
  return library == other || record_saw(&library->record, &other->record);
}

// Whether a group of `size` modules has an image already, so that the output need not claim it.
// `holders` lists a library's index once for each module of the group that it holds or claims. The
// group has an image if an outer link takes it, or if one complete library has all of it and was
// linked against all the other holders as they are now.
static bool is_settled(const Division *division, const Indices *candidates, size_t size) {
  vec_each(index, candidates) {
    const Library *library = library_at(division, *index);
    if (library->must_be_claimed || library->outer_link) return !library->must_be_claimed;
  }
  for (size_t first = 0, end = 0; first < candidates->count; first = end) {
    const Library *holder = library_at(division, candidates->items[first]);
    while (end < candidates->count && candidates->items[end] == candidates->items[first]) end++;
    bool settles = !holder->record.missing && end - first >= size;
    vec_each(other, candidates) settles = settles && saw(holder, library_at(division, *other));
    if (settles) return true;
  }
  return candidates->count == 0;
}

// Claims each group of libraries' modules that no existing image holds whole.
static void claim_unsettled(Division *division) {
  Arena *arena = division->ctx->arena;
  Indices *candidates = arena_array(arena, Indices, module_count(division));
  size_t *sizes = arena_array(arena, size_t, module_count(division));
  for (size_t i = 0; i < module_count(division); i++) sizes[groups_find(division->groups, i)]++;
  for (size_t i = 0; i < library_count(division); i++) {
    Indices held = claims_of(division, i), own = own_modules(division, i);
    vec_each(index, &own) vec_push(arena, &held, *index);
    vec_each(index, &held) {
      Indices *group = &candidates[groups_find(division->groups, *index)];
      vec_push(arena, group, i);
    }
  }
  for (size_t group = 0; group < module_count(division); group++)
    division->claimed[group] = !is_settled(division, &candidates[group], sizes[group]);
}

static bool is_unresolved(const Division *division, const char *name) {
  return !graph_resolve(&division->graph, NULL, name);
}

// Gives up the claim on an incomplete library whose missing symbols are still undefined. Only a
// shared output may do that, since a still later link can complete both.
static void leave_incomplete(Division *division) {
  for (size_t i = 0; i < library_count(division) && division->request->shared_output; i++) {
    Strings names = str_split(division->ctx->arena, library_at(division, i)->record.missing, ", ");
    Indices own = own_modules(division, i);
    vec_each(name, &names) {
      if (own.count && is_unresolved(division, *name))
        division->claimed[groups_find(division->groups, own.items[0])] = false;
    }
  }
}

// Whether a module with no machine code defines `name`, or may do so because its symbols are still
// unknown.
static bool may_define_unseen(const Division *division, const Module *module, const char *name) {
  if (module->cubin) return false;
  const Cubin *compiled = module_symbols(division->ctx->arena, division->request, module);
  for (size_t i = 0; compiled && i < compiled->symbols.count; i++)
    if (compiled->symbols.items[i]->defined && str_equal(compiled->symbols.items[i]->name, name))
      return true;
  return !compiled;
}

// Claims the modules that define the symbols which only nvlink's errors have asked for. Nothing
// shows how such a symbol is used, so a copy might not be enough.
static void claim_wanted(Division *division) {
  vec_each(name, &division->request->wanted) {
    const SymbolNode *node = graph_resolve(&division->graph, NULL, *name);
    if (node) claim(division, node->module_index);
    for (size_t i = 0; !node && i < module_count(division); i++)
      if (may_define_unseen(division, division->graph.modules.items[i], *name)) claim(division, i);
  }
}

// Claims each library's module with a device variable that the output's host code names, and for
// which the host link finds no definition.
static void claim_shadowed(Division *division) {
  vec_each(name, &division->request->host_undefined) {
    const SymbolNode *node = graph_resolve(&division->graph, NULL, *name);
    if (!node || !node->module->file || node->symbol->kind != DEVICE_VARIABLE) continue;
    claim(division, node->module_index);
    vec_push(division->ctx->arena, &division->result.shadows,
             (ShadowSymbol){node->symbol, node->module});
  }
}

// Marks as linked the claimed modules, and every module that they refer to, directly or not. nvlink
// wants a definition of all that a linked module refers to.
static void link_what_is_used(Division *division) {
  Arena *arena = division->ctx->arena;
  Indices *uses = arena_array(arena, Indices, module_count(division)), queue = {0};
  vec_each(node, &division->graph.nodes) {
    vec_each(used, &(*node)->uses) {
      if ((*used)->module && (*used)->module != (*node)->module)
        vec_push(arena, &uses[(*node)->module_index], (*used)->module_index);
    }
  }
  for (size_t i = 0; i < module_count(division); i++)
    if (is_claimed(division, i)) vec_push(arena, &queue, i);
  for (size_t i = 0; i < queue.count; i++) {
    size_t index = queue.items[i];
    if (division->linked[index]) continue;
    division->linked[index] = true;
    vec_each(used, &uses[index]) vec_push(arena, &queue, *used);
  }
}

static void decide(Division *division) {
  Arena *arena = division->ctx->arena;
  division->groups = groups_create(arena, module_count(division));
  division->claimed = arena_array(arena, bool, module_count(division));
  division->linked = arena_array(arena, bool, module_count(division));
  join_by_state(&division->graph, division->groups);
  join_by_weak_variables(&division->graph, division->groups);
  join_by_addresses(&division->graph, division->groups);
  join_unknown(&division->graph, division->groups);
  join_libraries(division);
  claim_unsettled(division);
  leave_incomplete(division);
  for (size_t i = 0; i < division->request->modules.count; i++) claim(division, i);
  claim_wanted(division);
  claim_shadowed(division);
  link_what_is_used(division);
}

// Returns the modules that the images must hold. Of identical modules in several files, only the
// first is linked, and `twins` maps their module_key to that one.
static Modules linked_modules(const Division *division, Map *twins) {
  Arena *arena = division->ctx->arena;
  Modules modules = {0};
  for (size_t i = 0; i < module_count(division); i++) {
    Module *module = division->graph.modules.items[i];
    void **slot = division->linked[i] ? map_slot(arena, twins, module_key(arena, module)) : NULL;
    if (slot && !*slot) vec_push(arena, &modules, *slot = module);
  }
  return modules;
}

static void record_claims(Division *division, const Map *twins) {
  Arena *arena = division->ctx->arena;
  for (size_t i = 0; i < library_count(division); i++) {
    LibraryUse use = {.library = library_at(division, i)};
    Indices own = own_modules(division, i), held = claims_of(division, i);
    bool is_linked = false;
    vec_each(index, &held) use.shares_state |= is_claimed(division, *index);
    vec_each(index, &own) {
      is_linked |= division->linked[*index];
      if (!is_claimed(division, *index)) continue;
      use.shares_state = true;
      Module *linked = map_get(twins, module_key(arena, division->graph.modules.items[*index]));
      vec_push(arena, &division->result.claims,
               (ClaimedModule){use.library, (uint32_t)(*index - division->starts[i]), linked});
    }
    if (is_linked || use.shares_state) vec_push(arena, &division->result.uses, use);
  }
}

// Gives a note for each pair of files that define the same strong variable, and that each keep
// their own copy.
static void note_copies(const Division *division) {
  Context *ctx = division->ctx;
  vec_each(each, &division->graph.nodes) {
    const SymbolNode *node = *each, *rival = node->rival;
    if (!is_duplicated_state(&division->graph, node) || rival->module->file == node->module->file ||
        node->symbol->binding == STB_WEAK || rival->symbol->binding == STB_WEAK ||
        groups_find(division->groups, node->module_index) ==
            groups_find(division->groups, rival->module_index) ||
        (is_claimed(division, node->module_index) && is_claimed(division, rival->module_index)))
      continue;
    Diagnostic *note = report(ctx, SEVERITY_NOTE, "variable-copies",
                              "%s and %s each have their own copy of the same device variables",
                              node->module->name, rival->module->name);
    report_detail(ctx, note, "such as `%s`", device_symbol_title(ctx->arena, node->name));
    report_fix(ctx, note,
               "for one copy, link the module into one shared library that the others use");
  }
}

Modules plan_sharing(Context *ctx, const PlanRequest *request, Sharing *sharing) {
  if (!request->libraries.count) return request->modules;
  Division division = start(ctx, request);
  decide(&division);
  Map twins = {0};
  Modules modules = linked_modules(&division, &twins);
  record_claims(&division, &twins);
  note_copies(&division);
  *sharing = division.result;
  return modules;
}
