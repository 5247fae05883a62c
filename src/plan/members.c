#include "plan/members.h"

typedef struct Need {
  const char *name;
  const Module *user; // Or NULL
} Need;

typedef struct Needs {
  Arena *arena;
  Map defined;
  VEC(Need) list;
} Needs;

static void add_module(Needs *needs, const Module *module) {
  for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
    const DeviceSymbol *symbol = module->cubin->symbols.items[i];
    if (symbol->defined && symbol->binding != STB_LOCAL)
      map_add(needs->arena, &needs->defined, symbol->name);
    else if (!symbol->defined &&
             symbol->space != SPACE_SHARED) // extern __shared__ is sized at launch
      vec_push(needs->arena, &needs->list, (Need){symbol->name, module});
  }
}

static Needs needs_of(Arena *arena, const Modules *modules, const Strings *wanted) {
  Needs needs = {.arena = arena};
  vec_each(module, modules) add_module(&needs, *module);
  vec_each(name, wanted) vec_push(arena, &needs.list, (Need){*name, NULL});
  return needs;
}

Strings undefined_device_symbols(Arena *arena, const Modules *modules, const Strings *wanted) {
  Needs needs = needs_of(arena, modules, wanted);
  Strings names = {0};
  vec_each(need, &needs.list) {
    if (map_add(arena, &needs.defined, need->name)) vec_push(arena, &names, need->name);
  }
  return names;
}

static Map definers_among(Arena *arena, const Modules *candidates) {
  Map definers = {0};
  vec_each(module, candidates) {
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      if (symbol->defined && symbol->binding != STB_LOCAL && !map_has(&definers, symbol->name))
        map_put(arena, &definers, symbol->name, *module);
    }
  }
  return definers;
}

Modules choose_members(Arena *arena, const Modules *present, const Modules *candidates,
                       const Strings *wanted) {
  Needs needs = needs_of(arena, present, wanted);
  Map definers = definers_among(arena, candidates);
  Modules chosen = {0};
  for (size_t i = 0; i < needs.list.count; i++) {
    Need need = needs.list.items[i];
    Module *module = map_has(&needs.defined, need.name) ? NULL : map_get(&definers, need.name);
    if (!module) continue;
    module->why = (Strings){0};
    vec_push(arena, &module->why,
             str_format(arena, "%s needs the device symbol `%s`",
                        need.user ? need.user->name : "the link",
                        device_symbol_title(arena, need.name)));
    if (need.user && need.user->why.count) vec_push(arena, &module->why, need.user->why.items[0]);
    vec_push(arena, &chosen, module);
    add_module(&needs, module);
  }
  return chosen;
}
