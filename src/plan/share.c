// A device call only works inside one image, so a library's module that we call is linked into
// ours. If what we call touches no variable or function address, that copy is all, and the library
// goes on as before. Otherwise the module must exist once: we claim it, with every module that
// shares that state, and at run time they register with our image in place of their library's.
#include "plan/share.h"

#include "plan/arches.h"
#include "plan/graph.h"

typedef struct Sharing {
  Context *ctx;
  Plan *plan;
  Graph graph;    // Our own modules first, then each library's
  size_t *starts; // For each library, the index of its first module
  Groups groups;
  bool *claimed; // By group
  bool *linked;  // By module
} Sharing;

static size_t module_count(const Sharing *sharing) { return sharing->graph.modules.count; }

static size_t library_count(const Sharing *sharing) { return sharing->plan->libraries.count; }

static Library *library_at(const Sharing *sharing, size_t index) {
  return sharing->plan->libraries.items[index];
}

// Every file that needs the device runtime has its own, and they share nothing.
static Module *visible_form(Arena *arena, Module *module) {
  if (!module_is_device_runtime(module)) return module;
  Module *blank = arena_copy(arena, module, sizeof *module);
  blank->cubin = arena_new(arena, Cubin);
  return blank;
}

static Sharing start(Context *ctx, Plan *plan) {
  Sharing sharing = {ctx, plan, .starts = arena_array(ctx->arena, size_t, plan->libraries.count)};
  Modules all = {0};
  vec_each(module, &plan->modules) vec_push(ctx->arena, &all, *module);
  for (size_t i = 0; i < plan->libraries.count; i++) {
    sharing.starts[i] = all.count;
    vec_each(module, &plan->libraries.items[i]->modules)
      vec_push(ctx->arena, &all, visible_form(ctx->arena, *module));
  }
  sharing.graph = graph_build(ctx->arena, &all);
  return sharing;
}

typedef VEC(size_t) Indices;

static void add_module(const Sharing *sharing, Indices *indices, size_t library, size_t module) {
  const Modules *modules = &library_at(sharing, library)->modules;
  if (module < modules->count && !module_is_device_runtime(modules->items[module]))
    vec_push(sharing->ctx->arena, indices, sharing->starts[library] + module);
}

static Indices own_modules(const Sharing *sharing, size_t library) {
  Indices indices = {0};
  for (size_t i = 0; i < library_at(sharing, library)->modules.count; i++)
    add_module(sharing, &indices, library, i);
  return indices;
}

// The modules of other libraries that a library's own link claimed.
static Indices claims_of(const Sharing *sharing, size_t library) {
  const Record *record = &library_at(sharing, library)->record;
  Indices indices = {0};
  vec_each(claim, &record->claims) {
    for (size_t i = 0; i < library_count(sharing); i++)
      if (digest_equal(library_at(sharing, i)->record.identity,
                       record->libraries.items[claim->library].identity))
        add_module(sharing, &indices, i, claim->module);
  }
  return indices;
}

static bool has_unknown_symbols(const Library *library) {
  vec_each(module, &library->modules) {
    if (!(*module)->cubin && !module_is_device_runtime(*module)) return true;
  }
  return false;
}

// Whoever takes over part of what a library claimed must take all of it, and the library too. A
// library with its own runtime can follow only one owner.
static void join_libraries(Sharing *sharing) {
  for (size_t i = 0; i < library_count(sharing); i++) {
    const Library *library = library_at(sharing, i);
    Indices members = claims_of(sharing, i), own = own_modules(sharing, i);
    if (members.count || library->static_runtime || library->record.missing ||
        has_unknown_symbols(library)) {
      vec_each(index, &own) vec_push(sharing->ctx->arena, &members, *index);
    }
    vec_each(index, &members) groups_join(sharing->groups, members.items[0], *index);
  }
}

static void claim(Sharing *sharing, size_t module) {
  sharing->claimed[groups_find(sharing->groups, module)] = true;
}

static bool is_claimed(const Sharing *sharing, size_t module) {
  return sharing->claimed[groups_find(sharing->groups, module)];
}

static bool saw(const Library *library, const Library *other) {
  vec_each(seen, &library->record.libraries) {
    if (digest_equal(seen->identity, other->record.identity)) return true;
  }
  return library == other;
}

// `parties` has a library's index once for each module of the group that it holds or claims. The
// group is settled if one of them has it whole, and its link saw all the others.
static bool is_settled(const Sharing *sharing, const Indices *parties, size_t size) {
  for (size_t first = 0, end = 0; first < parties->count; first = end) {
    const Library *holder = library_at(sharing, parties->items[first]);
    while (end < parties->count && parties->items[end] == parties->items[first]) end++;
    bool settles = !holder->record.missing && end - first >= size;
    vec_each(other, parties) settles = settles && saw(holder, library_at(sharing, *other));
    if (settles) return true;
  }
  return parties->count == 0;
}

static void claim_unsettled(Sharing *sharing) {
  Arena *arena = sharing->ctx->arena;
  Indices *parties = arena_array(arena, Indices, module_count(sharing));
  size_t *sizes = arena_array(arena, size_t, module_count(sharing));
  for (size_t i = 0; i < module_count(sharing); i++) sizes[groups_find(sharing->groups, i)]++;
  for (size_t i = 0; i < library_count(sharing); i++) {
    Indices held = claims_of(sharing, i), own = own_modules(sharing, i);
    vec_each(index, &own) vec_push(arena, &held, *index);
    vec_each(index, &held) {
      Indices *group = &parties[groups_find(sharing->groups, *index)];
      vec_push(arena, group, i);
    }
  }
  for (size_t group = 0; group < module_count(sharing); group++)
    sharing->claimed[group] = !is_settled(sharing, &parties[group], sizes[group]);
}

static bool is_unresolved(const Sharing *sharing, const char *name) {
  return !graph_resolve(&sharing->graph, NULL, name);
}

// A shared library may leave an incomplete one for a still later link.
static void leave_incomplete(Sharing *sharing) {
  for (size_t i = 0; i < library_count(sharing) && sharing->plan->shared_output; i++) {
    Strings names = str_split(sharing->ctx->arena, library_at(sharing, i)->record.missing, ", ");
    Indices own = own_modules(sharing, i);
    vec_each(name, &names) {
      if (own.count && is_unresolved(sharing, *name))
        sharing->claimed[groups_find(sharing->groups, own.items[0])] = false;
    }
  }
}

// What only nvlink's errors asked for may be used in any way.
static void claim_wanted(Sharing *sharing) {
  vec_each(name, &sharing->plan->wanted) {
    const Node *node = graph_resolve(&sharing->graph, NULL, *name);
    if (node) claim(sharing, node->module_index);
    for (size_t i = 0; !node && i < module_count(sharing); i++)
      if (!sharing->graph.modules.items[i]->cubin) claim(sharing, i);
  }
}

static void claim_shadowed(Sharing *sharing) {
  Plan *plan = sharing->plan;
  plan->shadows.count = 0;
  vec_each(name, &plan->host_undefined) {
    const Node *node = graph_resolve(&sharing->graph, NULL, *name);
    if (!node || !node->module->file || node->symbol->kind != DEVICE_VARIABLE) continue;
    claim(sharing, node->module_index);
    vec_push(sharing->ctx->arena, &plan->shadows, (Shadow){node->symbol, node->module});
  }
}

// nvlink wants all that a linked module refers to.
static void link_what_is_used(Sharing *sharing) {
  Arena *arena = sharing->ctx->arena;
  Indices *uses = arena_array(arena, Indices, module_count(sharing)), queue = {0};
  vec_each(node, &sharing->graph.nodes) {
    vec_each(used, &(*node)->uses) {
      if ((*used)->module && (*used)->module != (*node)->module)
        vec_push(arena, &uses[(*node)->module_index], (*used)->module_index);
    }
  }
  for (size_t i = 0; i < module_count(sharing); i++)
    if (is_claimed(sharing, i)) vec_push(arena, &queue, i);
  for (size_t i = 0; i < queue.count; i++) {
    size_t index = queue.items[i];
    if (sharing->linked[index]) continue;
    sharing->linked[index] = true;
    vec_each(used, &uses[index]) vec_push(arena, &queue, *used);
  }
}

static void decide(Sharing *sharing, bool by_addresses) {
  Arena *arena = sharing->ctx->arena;
  sharing->groups = groups_create(arena, module_count(sharing));
  sharing->claimed = arena_array(arena, bool, module_count(sharing));
  sharing->linked = arena_array(arena, bool, module_count(sharing));
  join_by_state(&sharing->graph, sharing->groups);
  join_by_weak_variables(&sharing->graph, sharing->groups);
  if (by_addresses) join_by_addresses(&sharing->graph, sharing->groups);
  join_libraries(sharing);
  claim_unsettled(sharing);
  leave_incomplete(sharing);
  for (size_t i = 0; i < sharing->plan->modules.count; i++) claim(sharing, i);
  claim_wanted(sharing);
  claim_shadowed(sharing);
  link_what_is_used(sharing);
}

static const char *twin_key(Arena *arena, const Module *module) {
  return str_format(arena, "%s %s", digest_hex(arena, module->digest),
                    module->id ? module->id : "");
}

// Each twin once. `twins` maps a twin_key to the one that is linked.
static Modules linked_modules(const Sharing *sharing, Map *twins) {
  Arena *arena = sharing->ctx->arena;
  Modules modules = {0};
  for (size_t i = 0; i < module_count(sharing); i++) {
    Module *module = sharing->graph.modules.items[i];
    void **slot = sharing->linked[i] ? map_slot(arena, twins, twin_key(arena, module)) : NULL;
    if (slot && !*slot) vec_push(arena, &modules, *slot = module);
  }
  return modules;
}

static bool can_be_one_image(const Sharing *sharing) {
  Map twins = {0};
  Modules modules = linked_modules(sharing, &twins);
  Graph graph = graph_build(sharing->ctx->arena, &modules);
  vec_each(node, &graph.nodes) {
    if ((*node)->rival && (*node)->symbol->binding != STB_WEAK &&
        (*node)->rival->symbol->binding != STB_WEAK)
      return false;
  }
  for (size_t i = 0; i < library_count(sharing); i++) {
    const Library *library = library_at(sharing, i);
    if (library->static_runtime && !library->record.forwards.count && library->modules.count &&
        is_claimed(sharing, sharing->starts[i]))
      return false;
  }
  return !modules.count || modules_have_common_arch(sharing->ctx->arena, sharing->plan, &modules);
}

// No symbol shows whether function addresses really pass between two files. So they are joined if
// that can be done, and are otherwise left apart with a warning.
static void decide_on_addresses(Sharing *sharing) {
  decide(sharing, true);
  if (can_be_one_image(sharing)) return;
  const bool *with_addresses = sharing->linked;
  decide(sharing, false);
  Modules apart = {0};
  for (size_t i = 0; i < module_count(sharing); i++)
    if (with_addresses[i] && !sharing->linked[i])
      vec_push(sharing->ctx->arena, &apart, sharing->graph.modules.items[i]);
  if (!apart.count || !can_be_one_image(sharing)) return;
  Diagnostic *warning = report(sharing->ctx, SEVERITY_WARNING, "addresses-apart",
                               "device function pointers and virtual calls will not work across %s",
                               modules_text(sharing->ctx->arena, &apart));
  report_detail(sharing->ctx, warning,
                "one image cannot hold them: they differ in architecture or CUDA runtime, or "
                "define the same device symbol");
}

static void record_claims(Sharing *sharing, const Map *twins) {
  Arena *arena = sharing->ctx->arena;
  for (size_t i = 0; i < library_count(sharing); i++) {
    Library *library = library_at(sharing, i);
    Indices own = own_modules(sharing, i), held = claims_of(sharing, i);
    library->used = library->shares_state = false;
    vec_each(index, &held) library->shares_state |= is_claimed(sharing, *index);
    vec_each(index, &own) {
      library->used |= sharing->linked[*index];
      if (!is_claimed(sharing, *index)) continue;
      library->shares_state = true;
      Module *linked = map_get(twins, twin_key(arena, sharing->graph.modules.items[*index]));
      vec_push(arena, &sharing->plan->claims,
               (Claim){library, (uint32_t)(*index - sharing->starts[i]), linked});
    }
    library->used |= library->shares_state;
  }
}

static void note_copies(const Sharing *sharing) {
  Context *ctx = sharing->ctx;
  vec_each(each, &sharing->graph.nodes) {
    const Node *node = *each, *rival = node->rival;
    if (!is_duplicated_state(&sharing->graph, node) || rival->module->file == node->module->file ||
        groups_find(sharing->groups, node->module_index) ==
            groups_find(sharing->groups, rival->module_index) ||
        (is_claimed(sharing, node->module_index) && is_claimed(sharing, rival->module_index)))
      continue;
    Diagnostic *note = report(ctx, SEVERITY_NOTE, "variable-copies",
                              "%s and %s each have their own copy of the same device variables",
                              node->module->name, rival->module->name);
    report_detail(ctx, note, "such as `%s`", device_symbol_title(ctx->arena, node->name));
    report_fix(ctx, note,
               "for one copy, link the module into one shared library that the others use");
  }
}

Modules plan_sharing(Context *ctx, Plan *plan) {
  plan->claims.count = 0;
  if (!plan->libraries.count) return plan->modules;
  Sharing sharing = start(ctx, plan);
  decide_on_addresses(&sharing);
  Map twins = {0};
  Modules modules = linked_modules(&sharing, &twins);
  record_claims(&sharing, &twins);
  note_copies(&sharing);
  return modules;
}
