// Builds the graph of which device symbol uses which, across modules, and finds from it the groups
// of modules that must share an image.
#include "plan/private.h"

#include <string.h>

static SymbolNode *add_node(SymbolGraph *graph, SymbolNode node) {
  SymbolNode *added = arena_copy(graph->arena, &node, sizeof node);
  vec_push(graph->arena, &graph->nodes, added);
  return added;
}

// Adds a node for each symbol that a module defines, and returns those nodes by their symbols'
// index. The caller adds the modules last first, so each chain of `next_definition` ends up in the
// modules' order.
static SymbolNode **add_definitions(SymbolGraph *graph, size_t index) {
  Module *module = graph->modules.items[index];
  const DeviceSymbols *symbols = &graph->symbols[index]->symbols;
  SymbolNode **nodes =
      arena_array(graph->arena, SymbolNode *, symbols->count ? (*vec_last(symbols))->index + 1 : 0);
  for (size_t i = symbols->count; i-- > 0;) {
    const DeviceSymbol *symbol = symbols->items[i];
    if (!symbol->defined) continue;
    SymbolNode *node = nodes[symbol->index] =
        add_node(graph, (SymbolNode){symbol->name, module, index, .symbol = symbol});
    if (symbol->binding == STB_LOCAL) continue;
    void **first = map_slot(graph->arena, &graph->definitions, symbol->name);
    node->next_definition = *first;
    *first = node;
  }
  return nodes;
}

// Ranks a definition for a reference from `file` and `join_group`; the highest wins. A reference
// looks in its own device link first, and then in its own file. A library was linked before the
// output existed, so it looks in other libraries next. Among definitions that are equally near, a
// strong one beats a weak one.
static unsigned preference(const SymbolNode *node, const void *file, size_t join_group) {
  const Module *module = node->module;
  unsigned nearness =
      module->file == file ? 2 + (module->join_group == join_group) : module->file != NULL;
  return 2 * nearness + (node->symbol->binding != STB_WEAK);
}

static SymbolNode *resolve(const SymbolGraph *graph, const void *file, size_t join_group,
                           const char *name) {
  enum { BEST = 7 };
  SymbolNode *best = map_get(&graph->definitions, name);
  for (SymbolNode *node = best; node && preference(best, file, join_group) < BEST;
       node = node->next_definition)
    if (preference(node, file, join_group) > preference(best, file, join_group)) best = node;
  return best;
}

SymbolNode *graph_resolve(const SymbolGraph *graph, const void *file, const char *name) {
  return resolve(graph, file, SIZE_MAX, name);
}

// Returns the node that a module's use of `symbol` leads to, and adds one if the name is undefined.
// `own` is the result of add_definitions.
static SymbolNode *target_of(SymbolGraph *graph, const Module *module, SymbolNode **own,
                             const DeviceSymbol *symbol) {
  if (symbol->defined) return own[symbol->index];
  SymbolNode *node = resolve(graph, module->file, module->join_group, symbol->name);
  if (node) return node;
  if (!map_has(&graph->undefined, symbol->name))
    map_put(graph->arena, &graph->undefined, symbol->name,
            add_node(graph, (SymbolNode){symbol->name, .symbol = symbol}));
  return map_get(&graph->undefined, symbol->name);
}

static void add_edge(SymbolGraph *graph, SymbolNode *user, SymbolNode *used) {
  vec_push(graph->arena, &user->uses, used);
  vec_push(graph->arena, &used->users, user);
}

// Adds an edge from each weak definition of a name to each strong one in the same device link. The
// linker replaces the weak one, so its users really reach the strong one.
static void add_overrides(SymbolGraph *graph, SymbolNode *first) {
  SymbolNodes strong = {0};
  for (SymbolNode *node = first; node; node = node->next_definition)
    if (node->symbol->binding != STB_WEAK) vec_push(graph->arena, &strong, node);
  for (SymbolNode *node = first; node && strong.count; node = node->next_definition) {
    vec_each(winner, &strong) {
      if (node->symbol->binding == STB_WEAK && (*winner)->module->file == node->module->file &&
          (node->module->file || (*winner)->module->join_group == node->module->join_group))
        add_edge(graph, node, *winner);
    }
  }
}

static void reverse(SymbolNodes *nodes) {
  for (size_t low = 0, high = nodes->count; low + 1 < high; low++, high--) {
    SymbolNode *node = nodes->items[low];
    nodes->items[low] = nodes->items[high - 1];
    nodes->items[high - 1] = node;
  }
}

SymbolGraph graph_build(Arena *arena, const Modules *modules) {
  const Cubin **symbols = arena_array(arena, const Cubin *, modules->count);
  vec_each(module, modules) symbols[module_at] = (*module)->all ? (*module)->all : (*module)->cubin;
  return graph_of_symbols(arena, modules, symbols);
}

SymbolGraph graph_of_symbols(Arena *arena, const Modules *modules, const Cubin *const *symbols) {
  SymbolGraph graph = {.arena = arena, .modules = *modules, .symbols = symbols};
  SymbolNode ***own = arena_array(arena, SymbolNode **, modules->count);
  for (size_t i = modules->count; i-- > 0;)
    if (symbols[i]) own[i] = add_definitions(&graph, i);
  reverse(&graph.nodes);
  for (size_t i = 0, defined = graph.nodes.count; i < defined; i++) {
    SymbolNode *node = graph.nodes.items[i];
    vec_each(used, &node->symbol->uses)
      add_edge(&graph, node, target_of(&graph, node->module, own[node->module_index], *used));
    if (node->next_definition && map_get(&graph.definitions, node->name) == node)
      add_overrides(&graph, node);
  }
  vec_each(each, &graph.nodes) {
    SymbolNode *node = *each;
    node->index = each_at;
    if (node->module && node->symbol->binding != STB_LOCAL &&
        (node->users.count || node->symbol->binding != STB_WEAK))
      ((SymbolNode *)map_get(&graph.definitions, node->name))->is_read = true;
  }
  return graph;
}

SymbolNode *graph_find(const SymbolGraph *graph, const char *name) {
  SymbolNode *found = graph_resolve(graph, NULL, name);
  for (size_t i = 0; !found && i < graph->nodes.count; i++)
    if (str_equal(graph->nodes.items[i]->name, name)) found = graph->nodes.items[i];
  return found;
}

static void reach(const SymbolGraph *graph, SymbolNodes *reached, SymbolNode *node,
                  SymbolNode *via) {
  if (node->via) return;
  node->via = via;
  vec_push(graph->arena, reached, node);
}

SymbolNodes graph_spread(const SymbolGraph *graph, const SymbolNodes *starts, Direction direction) {
  SymbolNodes reached = {0};
  vec_each(node, &graph->nodes) (*node)->via = NULL;
  vec_each(node, starts) reach(graph, &reached, *node, *node);
  for (size_t i = 0; i < reached.count; i++) {
    SymbolNode *node = reached.items[i];
    const SymbolNodes *neighbours = direction == TO_USERS ? &node->users : &node->uses;
    vec_each(next, neighbours) reach(graph, &reached, *next, node);
  }
  return reached;
}

const char *graph_chain_text(Arena *arena, const SymbolNode *node, Direction direction) {
  SymbolNodes chain = {0};
  for (vec_push(arena, &chain, (SymbolNode *)node); node->via != node; node = node->via)
    vec_push(arena, &chain, node->via);
  if (direction == TO_USES) reverse(&chain);
  Strings names = {0};
  vec_each(step, &chain)
    vec_push(arena, &names, str_format(arena, "`%s`", device_symbol_title(arena, (*step)->name)));
  return strings_join(arena, &names, " -> ");
}

bool symbol_is_state(const DeviceSymbol *symbol) {
  return symbol->kind == DEVICE_VARIABLE && symbol->space != SPACE_SHARED && !symbol->is_literal;
}

ModuleGroups groups_create(Arena *arena, size_t count) {
  ModuleGroups groups = {arena_array(arena, size_t, count)};
  for (size_t i = 0; i < count; i++) groups.parents[i] = i;
  return groups;
}

size_t groups_find(ModuleGroups groups, size_t index) {
  while (groups.parents[index] != index)
    index = groups.parents[index] = groups.parents[groups.parents[index]];
  return index;
}

void groups_join(ModuleGroups groups, size_t a, size_t b) {
  a = groups_find(groups, a);
  b = groups_find(groups, b);
  groups.parents[a > b ? a : b] = a > b ? b : a;
}

static void join_users(const SymbolNode *node, ModuleGroups groups) {
  vec_each(user, &node->users) {
    if (node->module) groups_join(groups, (*user)->module_index, node->module_index);
  }
}

// Joins each module with those whose symbols it uses.
static void join_by_symbols(const SymbolGraph *graph, ModuleGroups groups) {
  vec_each(node, &graph->nodes) join_users(*node, groups);
}

// A kernel does not count, since its address is taken to launch it and never to call it.
static bool is_address_taken(const DeviceSymbol *symbol) {
  return symbol->address_taken && symbol->kind == DEVICE_FUNCTION;
}

bool symbol_uses_addresses(const DeviceSymbol *symbol) {
  return symbol->calls_indirectly || is_address_taken(symbol);
}

bool symbol_touches_state(const DeviceSymbol *symbol) {
  return symbol_is_state(symbol) || symbol_uses_addresses(symbol);
}

void join_by_state(const SymbolGraph *graph, ModuleGroups groups) {
  SymbolNodes state = {0};
  vec_each(each, &graph->nodes) {
    if ((*each)->module && symbol_touches_state((*each)->symbol))
      vec_push(graph->arena, &state, *each);
  }
  SymbolNodes touching = graph_spread(graph, &state, TO_USERS);
  vec_each(node, &touching) join_users(*node, groups);
}

bool is_duplicated_state(const SymbolGraph *graph, const SymbolNode *node) {
  if (!node->next_definition || !symbol_is_state(node->symbol)) return false;
  // Headers such as libcu++'s leave weak variables behind that no code reads.
  return ((const SymbolNode *)map_get(&graph->definitions, node->name))->is_read;
}

static size_t join_group_of(const SymbolGraph *graph, const Module *module) {
  return graph->is_one_image ? 0 : module->join_group;
}

void join_by_weak_variables(const SymbolGraph *graph, ModuleGroups groups) {
  vec_each(each, &graph->nodes) {
    const SymbolNode *node = *each, *other = node->next_definition;
    if (!is_duplicated_state(graph, node) || module_is_device_runtime(node->module)) continue;
    // A read-only table does not join two device links, since each can keep its own copy.
    bool is_table = !graph->is_one_image && module_calls_read_only(node->module, node->name);
    while (other && (join_group_of(graph, other->module) != join_group_of(graph, node->module) ||
                     (is_table && other->module->original_link != node->module->original_link) ||
                     module_is_device_runtime(other->module)))
      other = other->next_definition;
    if (other && (node->symbol->binding == STB_WEAK || other->symbol->binding == STB_WEAK))
      groups_join(groups, node->module_index, other->module_index);
  }
}

// The modules of one join group that take function addresses or call through them.
typedef struct AddressUsers {
  size_t join_group;
  VEC(size_t) modules; // Their positions in the graph
  bool calls, takes; // Whether any of them makes an indirect call, and whether any takes an address
} AddressUsers;

void join_by_addresses(const SymbolGraph *graph, ModuleGroups groups) {
  VEC(AddressUsers) join_groups = {0};
  vec_each(each, &graph->modules) {
    const Module *module = *each;
    const Cubin *cubin = graph->symbols[each_at];
    bool calls = !cubin, takes = !cubin;
    for (size_t s = 0; cubin && s < cubin->symbols.count; s++) {
      calls |= cubin->symbols.items[s]->calls_indirectly;
      takes |= is_address_taken(cubin->symbols.items[s]);
    }
    if (module_is_device_runtime(module) || (!calls && !takes)) continue;
    size_t at = 0, join_group = join_group_of(graph, module);
    while (at < join_groups.count && join_groups.items[at].join_group != join_group) at++;
    if (at == join_groups.count)
      vec_push(graph->arena, &join_groups, (AddressUsers){.join_group = join_group});
    AddressUsers *users = &join_groups.items[at];
    vec_push(graph->arena, &users->modules, each_at);
    users->calls |= calls;
    users->takes |= takes;
  }
  vec_each(users, &join_groups) {
    for (size_t i = 0; users->calls && users->takes && i < users->modules.count; i++)
      groups_join(groups, users->modules.items[0], users->modules.items[i]);
  }
}

void join_unknown(const SymbolGraph *graph, ModuleGroups groups) {
  bool *is_done = arena_array(graph->arena, bool, graph->modules.count);
  vec_each(module, &graph->modules) {
    if (graph->symbols[module_at] || is_done[module_at]) continue;
    vec_each(other, &graph->modules) {
      if (join_group_of(graph, *other) != join_group_of(graph, *module) ||
          module_is_device_runtime(*other))
        continue;
      groups_join(groups, module_at, other_at);
      is_done[other_at] = true;
    }
  }
}

ModuleGroups graph_groups(const SymbolGraph *graph) {
  ModuleGroups groups = groups_create(graph->arena, graph->modules.count);
  join_by_symbols(graph, groups);
  join_by_weak_variables(graph, groups);
  join_by_addresses(graph, groups);
  join_unknown(graph, groups);
  return groups;
}

ModuleLists groups_modules(const SymbolGraph *graph, ModuleGroups groups) {
  Modules *all = arena_array(graph->arena, Modules, graph->modules.count);
  ModuleLists lists = {0};
  vec_each(module, &graph->modules) {
    Modules *modules = &all[groups_find(groups, module_at)];
    vec_push(graph->arena, modules, *module);
  }
  for (size_t i = 0; i < graph->modules.count; i++)
    if (all[i].count) vec_push(graph->arena, &lists, all[i]);
  return lists;
}
