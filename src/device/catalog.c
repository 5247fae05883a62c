#include "device/catalog.h"

#include <inttypes.h>

enum {
  // In statements as the compiler wrote them. The inliner's own limit counts what is left of those
  // once they have been optimised, which can be less than half.
  LENDING_LIMIT = 10000,
  BULK_LIMIT = 100000,
};

static bool is_public_definition(const Entity *entity) {
  return entity->listed->is_defined && entity->listed->linkage != PTX_PRIVATE;
}

static Entities entities_of(Arena *arena, const PtxListing *listing, size_t module) {
  Entities entities = {0};
  for (size_t i = 0; listing && i < listing->items.count; i++) {
    Entity entity = {listing->items.items[i], module, .link_name = listing->items.items[i]->name};
    vec_push(arena, &entities, arena_copy(arena, &entity, sizeof entity));
  }
  return entities;
}

// Where no plain link has said, a strong definition comes before the first weak one.
static void offer(Arena *arena, PtxCatalog *catalog, Entity *entity) {
  const Target *target = catalog->target;
  const char *name = entity->listed->name;
  const TargetModule *owner = map_get(&target->owners, name);
  const Entity *known = map_get(&catalog->definitions, name);
  if (map_has(&target->undecided, name)) return;
  if (owner ? owner == &target->modules.items[entity->module]
            : !known || (known->listed->linkage == PTX_WEAK && entity->listed->linkage != PTX_WEAK))
    map_put(arena, &catalog->definitions, name, entity);
}

static bool has_hidden_code(const Target *target) {
  vec_each(module, &target->modules) {
    if (!module->cubin && !module->listing && !module_is_device_runtime(module->module))
      return true;
  }
  return false;
}

// A second strong definition stays one, so that it is still found to be a fault.
static void resolve(PtxCatalog *catalog, Entity *entity, bool has_hidden) {
  const PtxListed *listed = entity->listed;
  bool is_undecided = map_has(&catalog->target->undecided, listed->name);
  bool stands = listed->is_defined && (listed->linkage != PTX_WEAK || is_undecided);
  entity->definition = stands ? entity : map_get(&catalog->definitions, listed->name);
  entity->stays_weak = listed->linkage == PTX_WEAK && (is_undecided || has_hidden);
  entity->is_wanted = listed->linkage != PTX_PRIVATE && (is_undecided || has_hidden);
  entity->is_held = is_undecided || map_has(&catalog->target->restraints.held, listed->name);
}

static void note_name(Arena *arena, Map *seen, Map *shared, const char *name) {
  if (!map_add(arena, seen, name)) map_add(arena, shared, name);
}

// A private symbol becomes public when another part needs it, so it gets a name that no other
// module has. A module's id survives edits, so the name does too. nvcc has already made unique the
// names that the host asks for.
static void name_privates(Arena *arena, PtxCatalog *catalog, bool has_hidden) {
  Map seen = {0}, shared = {0};
  vec_each(module, &catalog->target->modules) {
    vec_each(entity, &catalog->modules[module_at])
      note_name(arena, &seen, &shared, (*entity)->listed->name);
    for (size_t i = 0; !module->listing && module->cubin && i < module->cubin->symbols.count; i++)
      note_name(arena, &seen, &shared, module->cubin->symbols.items[i]->name);
  }
  vec_each(module, &catalog->target->modules) {
    const char *id = module->module->id;
    uint64_t tag = id ? digest_of(span_of_text(id)).low : module_at;
    vec_each(each, &catalog->modules[module_at]) {
      Entity *entity = *each;
      const PtxListed *listed = entity->listed;
      if (!listed->is_defined || listed->linkage != PTX_PRIVATE) continue;
      if ((has_hidden || map_has(&shared, listed->name)) && listed->kind != DEVICE_KERNEL &&
          !str_starts(listed->name, "__nv_static_"))
        entity->link_name = str_format(arena, "%s$%" PRIu64, listed->name, tag);
      map_put(arena, &catalog->definitions, entity->link_name, entity);
    }
  }
}

bool have_same_options(const PtxCatalog *catalog, size_t module, size_t other) {
  const TargetModule *modules = catalog->target->modules.items;
  return str_equal(modules[module].options, modules[other].options);
}

static void count_references(const PtxCatalog *catalog, const Entity *user) {
  vec_each(reference, &user->listed->references) {
    Entity *used = catalog_named(catalog, user, reference)->definition;
    if (!used) continue;
    used->uses++;
    used->calls += reference->is_call;
    used->address_taken |= !reference->is_call;
    used->is_wanted |= !have_same_options(catalog, user->module, used->module);
  }
}

static void note_outside_uses(const PtxCatalog *catalog, const Cubin *cubin) {
  vec_each(symbol, &cubin->symbols) {
    Entity *used = map_get(&catalog->definitions, (*symbol)->name);
    if (used && (*symbol)->binding != STB_LOCAL) used->is_wanted = true;
  }
}

bool entity_can_be_lent(const Entity *entity) {
  return entity->listed->kind == DEVICE_FUNCTION && !entity->listed->is_pinned &&
         !entity->stays_weak && (entity->bulk <= LENDING_LIMIT || entity->uses == 1);
}

bool entity_can_be_copied(const Entity *entity) {
  return entity_can_be_lent(entity) && !entity->address_taken;
}

typedef struct Weighing {
  Entity *entity;
  size_t next; // Of its references
} Weighing;

// Callees come first. One that closes a cycle counts as far as it has been weighed.
static void weigh(Arena *arena, const PtxCatalog *catalog, Entity *root) {
  VEC(Weighing) path = {0};
  root->bulk = root->listed->weight + 1;
  vec_push(arena, &path, (Weighing){root, 0});
  while (path.count) {
    Weighing *step = vec_last(&path);
    Entity *user = step->entity;
    if (step->next == user->listed->references.count) {
      path.count--;
      continue;
    }
    const PtxReference *reference = &user->listed->references.items[step->next];
    Entity *callee =
        reference->is_call ? catalog_named(catalog, user, reference)->definition : NULL;
    if (callee && !callee->bulk) {
      callee->bulk = callee->listed->weight + 1;
      vec_push(arena, &path, (Weighing){callee, 0});
      continue;
    }
    if (callee && callee != user && entity_can_be_lent(callee) && user->bulk < BULK_LIMIT)
      user->bulk += callee->bulk;
    step->next++;
  }
}

void catalog_spread(Arena *arena, const PtxCatalog *catalog, Entities *reached, Map *seen,
                    const Map *ends) {
  for (size_t i = 0; i < reached->count; i++) {
    const Entity *user = reached->items[i];
    if (user->definition == user && map_has(ends, user->link_name)) continue;
    vec_each(reference, &user->listed->references) {
      Entity *used = catalog_named(catalog, user, reference)->definition;
      if (used && map_add(arena, seen, used->link_name)) vec_push(arena, reached, used);
    }
  }
}

static void find_live(Arena *arena, const PtxCatalog *catalog, const Entities *definitions) {
  Entities live = {0};
  vec_each(entity, definitions) {
    if ((*entity)->listed->kind != DEVICE_FUNCTION || (*entity)->is_wanted)
      vec_push(arena, &live, *entity);
  }
  catalog_spread(arena, catalog, &live, &(Map){0}, &(Map){0});
  vec_each(entity, &live) (*entity)->is_live = true;
}

PtxCatalog catalog_of(Arena *arena, const Target *target) {
  PtxCatalog catalog = {target, .modules = arena_array(arena, Entities, target->modules.count)};
  Entities all = {0}, definitions = {0};
  bool has_hidden = has_hidden_code(target);
  vec_each(module, &target->modules) {
    catalog.modules[module_at] = entities_of(arena, module->listing, module_at);
    vec_each(entity, &catalog.modules[module_at]) {
      vec_push(arena, &all, *entity);
      if (is_public_definition(*entity)) offer(arena, &catalog, *entity);
    }
  }
  vec_each(entity, &all) {
    resolve(&catalog, *entity, has_hidden);
    if ((*entity)->definition == *entity) vec_push(arena, &definitions, *entity);
  }
  vec_each(module, &target->modules) {
    if (!module->listing && module->cubin) note_outside_uses(&catalog, module->cubin);
  }
  name_privates(arena, &catalog, has_hidden);
  vec_each(entity, &definitions) count_references(&catalog, *entity);
  vec_each(entity, &definitions) {
    if (!(*entity)->bulk) weigh(arena, &catalog, *entity);
  }
  find_live(arena, &catalog, &definitions);
  return catalog;
}
