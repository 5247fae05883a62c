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
typedef struct SharingAnalysis {
  Context *ctx;
  const PlanRequest *request;
  SymbolGraph graph;   // The output's own modules first, then each library's
  size_t *starts;      // For each library, the position of its first module
  ModuleGroups groups; // The modules that must register with one image
  bool *claimed;       // For each group, whether the output's images take it
  bool *linked;        // For each module, whether it is claimed or copied
  Sharing result;
} SharingAnalysis;

static size_t module_count(const SharingAnalysis *analysis) {
  return analysis->graph.modules.count;
}

static size_t library_count(const SharingAnalysis *analysis) {
  return analysis->request->libraries.count;
}

static const Library *library_at(const SharingAnalysis *analysis, size_t index) {
  return analysis->request->libraries.items[index];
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

static SharingAnalysis start(Context *ctx, const PlanRequest *request) {
  SharingAnalysis analysis = {ctx, request,
                              .starts = arena_array(ctx->arena, size_t, request->libraries.count)};
  Modules all = {0};
  vec_each(module, &request->modules) vec_push(ctx->arena, &all, *module);
  for (size_t i = 0; i < request->libraries.count; i++) {
    analysis.starts[i] = all.count;
    vec_each(module, &request->libraries.items[i]->modules)
      vec_push(ctx->arena, &all, visible_form(ctx->arena, *module));
  }
  analysis.graph = graph_build(ctx->arena, &all);
  forget_runtime_users(&analysis.graph);
  return analysis;
}

typedef VEC(size_t) Indices;

static void add_module(const SharingAnalysis *analysis, Indices *indices, size_t library,
                       size_t module) {
  const Modules *modules = &library_at(analysis, library)->modules;
  if (module < modules->count && !module_is_device_runtime(modules->items[module]))
    vec_push(analysis->ctx->arena, indices, analysis->starts[library] + module);
}

// Returns the positions of a library's modules, apart from its device runtime.
static Indices own_modules(const SharingAnalysis *analysis, size_t library) {
  Indices indices = {0};
  for (size_t i = 0; i < library_at(analysis, library)->modules.count; i++)
    add_module(analysis, &indices, library, i);
  return indices;
}

// Returns the positions of the other libraries' modules that this library claimed when it was
// linked. A loose claim counts only once the two libraries are in one join group.
static Indices claims_of(const SharingAnalysis *analysis, size_t library) {
  const Record *record = &library_at(analysis, library)->record;
  Indices indices = {0};
  vec_each(claim, &record->claims) {
    for (size_t i = 0; i < library_count(analysis); i++) {
      const Library *other = library_at(analysis, i);
      if (claim->module < other->modules.count &&
          digest_equal(other->record.identity, record->libraries.items[claim->library].identity) &&
          (!claim->is_loose || other->modules.items[claim->module]->join_group ==
                                   library_at(analysis, library)->join_group))
        add_module(analysis, &indices, i, claim->module);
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
static void join_libraries(SharingAnalysis *analysis) {
  for (size_t i = 0; i < library_count(analysis); i++) {
    const Library *library = library_at(analysis, i);
    Indices members = claims_of(analysis, i), own = own_modules(analysis, i);
    if (members.count || library->static_runtime || library->record.missing ||
        library->is_foreign || library->outer_link || has_unknown_symbols(library)) {
      vec_each(index, &own) vec_push(analysis->ctx->arena, &members, *index);
    }
    for (size_t k = 0; library->outer_link && k < i; k++) {
      if (library_at(analysis, k)->outer_link != library->outer_link) continue;
      Indices others = own_modules(analysis, k);
      vec_each(index, &others) vec_push(analysis->ctx->arena, &members, *index);
    }
    vec_each(index, &members) groups_join(analysis->groups, members.items[0], *index);
  }
}

static void claim(SharingAnalysis *analysis, size_t module) {
  analysis->claimed[groups_find(analysis->groups, module)] = true;
}

static bool is_claimed(const SharingAnalysis *analysis, size_t module) {
  return analysis->claimed[groups_find(analysis->groups, module)];
}

// Whether the link of `library` used `other` as it is now.
static bool saw(const Library *library, const Library *other) {
  return library == other || record_saw(&library->record, &other->record);
}

// Whether a group of `size` modules has an image already, so that the output need not claim it.
// `holders` lists a library's index once for each module of the group that it holds or claims. The
// group has an image if an outer link takes it, or if one complete library has all of it and was
// linked against all the other holders as they are now.
static bool has_image(const SharingAnalysis *analysis, const Indices *holders, size_t size) {
  vec_each(index, holders) {
    const Library *library = library_at(analysis, *index);
    if (library->must_be_claimed || library->outer_link) return !library->must_be_claimed;
  }
  for (size_t first = 0, end = 0; first < holders->count; first = end) {
    const Library *holder = library_at(analysis, holders->items[first]);
    while (end < holders->count && holders->items[end] == holders->items[first]) end++;
    bool is_enough = !holder->record.missing && end - first >= size;
    vec_each(other, holders) is_enough = is_enough && saw(holder, library_at(analysis, *other));
    if (is_enough) return true;
  }
  return holders->count == 0;
}

// Claims each group of libraries' modules that no existing image holds whole.
static void claim_groups_without_image(SharingAnalysis *analysis) {
  Arena *arena = analysis->ctx->arena;
  Indices *holders = arena_array(arena, Indices, module_count(analysis));
  size_t *sizes = arena_array(arena, size_t, module_count(analysis));
  for (size_t i = 0; i < module_count(analysis); i++) sizes[groups_find(analysis->groups, i)]++;
  for (size_t i = 0; i < library_count(analysis); i++) {
    Indices held = claims_of(analysis, i), own = own_modules(analysis, i);
    vec_each(index, &own) vec_push(arena, &held, *index);
    vec_each(index, &held) {
      Indices *group = &holders[groups_find(analysis->groups, *index)];
      vec_push(arena, group, i);
    }
  }
  for (size_t group = 0; group < module_count(analysis); group++)
    analysis->claimed[group] = !has_image(analysis, &holders[group], sizes[group]);
}

static bool is_unresolved(const SharingAnalysis *analysis, const char *name) {
  return !graph_resolve(&analysis->graph, NULL, name);
}

// Gives up the claim on an incomplete library whose missing symbols are still undefined. Only a
// shared output may do that, since a still later link can complete both.
static void leave_incomplete(SharingAnalysis *analysis) {
  for (size_t i = 0; i < library_count(analysis) && analysis->request->shared_output; i++) {
    Strings names = str_split(analysis->ctx->arena, library_at(analysis, i)->record.missing, ", ");
    Indices own = own_modules(analysis, i);
    vec_each(name, &names) {
      if (own.count && is_unresolved(analysis, *name))
        analysis->claimed[groups_find(analysis->groups, own.items[0])] = false;
    }
  }
}

// Whether a module with no machine code defines `name`, or may do so because its symbols are still
// unknown.
static bool may_define_unseen(const SharingAnalysis *analysis, const Module *module,
                              const char *name) {
  if (module->cubin) return false;
  const Cubin *compiled = module_symbols(analysis->ctx->arena, analysis->request, module);
  for (size_t i = 0; compiled && i < compiled->symbols.count; i++)
    if (compiled->symbols.items[i]->defined && str_equal(compiled->symbols.items[i]->name, name))
      return true;
  return !compiled;
}

// Claims the modules that define the symbols which only nvlink's errors have asked for. Nothing
// shows how such a symbol is used, so a copy might not be enough.
static void claim_wanted(SharingAnalysis *analysis) {
  vec_each(name, &analysis->request->wanted) {
    const SymbolNode *node = graph_resolve(&analysis->graph, NULL, *name);
    if (node) claim(analysis, node->module_index);
    for (size_t i = 0; !node && i < module_count(analysis); i++)
      if (may_define_unseen(analysis, analysis->graph.modules.items[i], *name)) claim(analysis, i);
  }
}

// Claims each library's module with a device variable that the output's host code names, and for
// which the host link finds no definition.
static void claim_shadowed(SharingAnalysis *analysis) {
  vec_each(name, &analysis->request->host_undefined) {
    const SymbolNode *node = graph_resolve(&analysis->graph, NULL, *name);
    if (!node || !node->module->file || node->symbol->kind != DEVICE_VARIABLE) continue;
    claim(analysis, node->module_index);
    vec_push(analysis->ctx->arena, &analysis->result.shadows,
             (ShadowSymbol){node->symbol, node->module});
  }
}

// Marks as linked the claimed modules, and every module that they refer to, directly or not. nvlink
// wants a definition of all that a linked module refers to.
static void link_what_is_used(SharingAnalysis *analysis) {
  Arena *arena = analysis->ctx->arena;
  Indices *uses = arena_array(arena, Indices, module_count(analysis)), queue = {0};
  vec_each(node, &analysis->graph.nodes) {
    vec_each(used, &(*node)->uses) {
      if ((*used)->module && (*used)->module != (*node)->module)
        vec_push(arena, &uses[(*node)->module_index], (*used)->module_index);
    }
  }
  for (size_t i = 0; i < module_count(analysis); i++)
    if (is_claimed(analysis, i)) vec_push(arena, &queue, i);
  for (size_t i = 0; i < queue.count; i++) {
    size_t index = queue.items[i];
    if (analysis->linked[index]) continue;
    analysis->linked[index] = true;
    vec_each(used, &uses[index]) vec_push(arena, &queue, *used);
  }
}

static void decide(SharingAnalysis *analysis) {
  Arena *arena = analysis->ctx->arena;
  analysis->groups = groups_create(arena, module_count(analysis));
  analysis->claimed = arena_array(arena, bool, module_count(analysis));
  analysis->linked = arena_array(arena, bool, module_count(analysis));
  join_by_state(&analysis->graph, analysis->groups);
  join_by_weak_variables(&analysis->graph, analysis->groups);
  join_by_addresses(&analysis->graph, analysis->groups);
  join_unknown(&analysis->graph, analysis->groups);
  join_libraries(analysis);
  claim_groups_without_image(analysis);
  leave_incomplete(analysis);
  for (size_t i = 0; i < analysis->request->modules.count; i++) claim(analysis, i);
  claim_wanted(analysis);
  claim_shadowed(analysis);
  link_what_is_used(analysis);
}

// Returns the modules that the images must hold. Of identical modules in several files, only the
// first is linked, and `twins` maps their module_key to that one.
static Modules linked_modules(const SharingAnalysis *analysis, Map *twins) {
  Arena *arena = analysis->ctx->arena;
  Modules modules = {0};
  for (size_t i = 0; i < module_count(analysis); i++) {
    Module *module = analysis->graph.modules.items[i];
    void **slot = analysis->linked[i] ? map_slot(arena, twins, module_key(arena, module)) : NULL;
    if (slot && !*slot) vec_push(arena, &modules, *slot = module);
  }
  return modules;
}

static void record_claims(SharingAnalysis *analysis, const Map *twins) {
  Arena *arena = analysis->ctx->arena;
  for (size_t i = 0; i < library_count(analysis); i++) {
    LibraryUse use = {.library = library_at(analysis, i)};
    Indices own = own_modules(analysis, i), held = claims_of(analysis, i);
    bool is_linked = false;
    vec_each(index, &held) use.shares_state |= is_claimed(analysis, *index);
    vec_each(index, &own) {
      is_linked |= analysis->linked[*index];
      if (!is_claimed(analysis, *index)) continue;
      use.shares_state = true;
      Module *linked = map_get(twins, module_key(arena, analysis->graph.modules.items[*index]));
      vec_push(arena, &analysis->result.claims,
               (ClaimedModule){use.library, (uint32_t)(*index - analysis->starts[i]), linked});
    }
    if (is_linked || use.shares_state) vec_push(arena, &analysis->result.uses, use);
  }
}

// Gives a note for each pair of files that define the same strong variable, and that each keep
// their own copy.
static void note_copies(const SharingAnalysis *analysis) {
  Context *ctx = analysis->ctx;
  vec_each(each, &analysis->graph.nodes) {
    const SymbolNode *node = *each, *other = node->next_definition;
    if (!is_duplicated_state(&analysis->graph, node) || other->module->file == node->module->file ||
        node->symbol->binding == STB_WEAK || other->symbol->binding == STB_WEAK ||
        groups_find(analysis->groups, node->module_index) ==
            groups_find(analysis->groups, other->module_index) ||
        (is_claimed(analysis, node->module_index) && is_claimed(analysis, other->module_index)))
      continue;
    Diagnostic *note = report(ctx, SEVERITY_NOTE, "variable-copies",
                              "%s and %s each have their own copy of the same device variables",
                              node->module->name, other->module->name);
    report_detail(ctx, note, "such as `%s`", device_symbol_title(ctx->arena, node->name));
    report_fix(ctx, note,
               "for one copy, link the module into one shared library that the others use");
  }
}

Modules plan_sharing(Context *ctx, const PlanRequest *request, Sharing *sharing) {
  if (!request->libraries.count) return request->modules;
  SharingAnalysis analysis = start(ctx, request);
  decide(&analysis);
  Map twins = {0};
  Modules modules = linked_modules(&analysis, &twins);
  record_claims(&analysis, &twins);
  note_copies(&analysis);
  *sharing = analysis.result;
  return modules;
}
