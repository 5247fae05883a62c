// Finds the device symbols that a link lacks, and chooses the archive members that define them. The
// host linker does not take such a member if only device code needs it.
#include "plan/private.h"

// A device symbol that a module refers to and does not define.
typedef struct NeededSymbol {
  const char *name;
  const Module *user; // NULL if only an earlier try has asked for it
} NeededSymbol;

// What the modules so far define and need. The list may include names that are defined.
typedef struct SymbolNeeds {
  Arena *arena;
  Map defined;
  VEC(NeededSymbol) list;
} SymbolNeeds;

// Adds a module's definitions and needs. An `extern __shared__` array is no need, since it gets its
// size at the launch.
static void add_module(SymbolNeeds *needs, const Module *module) {
  for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
    const DeviceSymbol *symbol = module->cubin->symbols.items[i];
    if (symbol->defined && symbol->binding != STB_LOCAL)
      map_add(needs->arena, &needs->defined, symbol->name);
    else if (!symbol->defined && symbol->space != SPACE_SHARED)
      vec_push(needs->arena, &needs->list, (NeededSymbol){symbol->name, module});
  }
}

static SymbolNeeds needs_of(Arena *arena, const Modules *modules, const Strings *wanted) {
  SymbolNeeds needs = {.arena = arena};
  vec_each(module, modules) add_module(&needs, *module);
  vec_each(name, wanted) vec_push(arena, &needs.list, (NeededSymbol){*name, NULL});
  return needs;
}

Strings undefined_device_symbols(Arena *arena, const Modules *modules, const Strings *wanted) {
  SymbolNeeds needs = needs_of(arena, modules, wanted);
  Strings names = {0};
  vec_each(need, &needs.list) {
    if (map_add(arena, &needs.defined, need->name)) vec_push(arena, &names, need->name);
  }
  return names;
}

static void add_definer(Arena *arena, Map *definers, const char *name, const SpareModule *spare) {
  void **slot = map_slot(arena, definers, name);
  if (!*slot) *slot = (void *)spare;
}

// Returns, for each device symbol, the first spare module that defines it.
static Map definers_among(Arena *arena, const SpareModules *spares) {
  Map definers = {0};
  vec_each(spare, spares) {
    const Cubin *cubin = spare->module->cubin;
    for (size_t i = 0; cubin && i < cubin->symbols.count; i++)
      if (cubin->symbols.items[i]->defined && cubin->symbols.items[i]->binding != STB_LOCAL)
        add_definer(arena, &definers, cubin->symbols.items[i]->name, spare);
  }
  // A host symbol of the same name counts only where no module shows the device symbol itself.
  vec_each(spare, spares) {
    for (size_t i = 0; !spare->module->cubin && spare->host && i < spare->host->count; i++)
      if (spare->host->items[i].defined && !device_symbol_is_builtin(spare->host->items[i].name))
        add_definer(arena, &definers, spare->host->items[i].name, spare);
  }
  return definers;
}

SpareModules choose_spares(Arena *arena, const Modules *present, const SpareModules *spares,
                           const Strings *wanted) {
  SymbolNeeds needs = needs_of(arena, present, wanted);
  Map definers = definers_among(arena, spares);
  bool *is_chosen = arena_array(arena, bool, spares->count);
  for (size_t i = 0; i < needs.list.count; i++) {
    NeededSymbol need = needs.list.items[i];
    const SpareModule *spare =
        map_has(&needs.defined, need.name) ? NULL : map_get(&definers, need.name);
    if (!spare || is_chosen[spare - spares->items]) continue;
    is_chosen[spare - spares->items] = true;
    Strings *why = &spare->module->why;
    *why = (Strings){0};
    vec_push(arena, why,
             str_format(arena, "%s needs the device symbol `%s`",
                        need.user ? need.user->name : "the link",
                        device_symbol_title(arena, need.name)));
    if (need.user && need.user->why.count) vec_push(arena, why, need.user->why.items[0]);
    add_module(&needs, spare->module);
  }
  SpareModules chosen = {0};
  vec_each(spare, spares) {
    if (is_chosen[spare_at]) vec_push(arena, &chosen, *spare);
  }
  return chosen;
}

SpareModules opaque_spares(Arena *arena, const SpareModules *spares) {
  SpareModules opaque = {0};
  vec_each(spare, spares) {
    if (spare->module->cubin) continue;
    vec_push(arena, &spare->module->why,
             "it shows no symbols, so it may define one that is needed");
    vec_push(arena, &opaque, *spare);
  }
  return opaque;
}
