// Each variable, and each function whose address is taken, is defined by one part and only declared
// by the others. Any other function is copied into every part that calls it, unless it is too large
// to be inlined.
#include "device/part.h"

enum {
  VALUE_LIMIT = 512 << 10, // Bytes of text in the initial value of a variable that is lent
  POINTERS_LIMIT = 64,     // A table of more brings too many functions with it
};

typedef enum Role { ROLE_DECLARED, ROLE_COPIED, ROLE_BORROWED, ROLE_DEFINED } Role;

typedef struct Gathering {
  Arena *arena, scratch;
  const PtxCatalog *catalog;
  Part *part;
  Map *places;      // For each module, by name: one more than the index of its excerpt
  VEC(size_t) uses; // For each excerpt: the references to it from within the part
} Gathering;

static bool can_lend_value(const Entity *variable) {
  const PtxListed *listed = variable->listed;
  return listed->rest.count && listed->rest.items[0].size &&
         listed->rest.items[0].size <= VALUE_LIMIT && listed->references.count <= POINTERS_LIMIT &&
         !variable->stays_weak;
}

static Role role_of(const Gathering *gathering, const Entity *definition) {
  const Part *part = gathering->part;
  bool is_private = definition->listed->linkage == PTX_PRIVATE;
  if (part->kind == PART_PLAIN)
    return is_private && entity_can_be_copied(definition) ? ROLE_COPIED : ROLE_DECLARED;
  if (!have_same_options(gathering->catalog, part->module, definition->module))
    return ROLE_DECLARED;
  if (definition->listed->kind == DEVICE_VARIABLE)
    return can_lend_value(definition) ? ROLE_BORROWED : ROLE_DECLARED;
  if (entity_can_be_copied(definition)) return ROLE_COPIED;
  return entity_can_be_lent(definition) ? ROLE_BORROWED : ROLE_DECLARED;
}

// A weak function becomes strong, or nvlink would choose anew between it and its rivals.
static PtxLinkage linkage_in(const Entity *entity, Role role) {
  const PtxListed *listed = entity->listed;
  if (role == ROLE_DECLARED) return PTX_EXTERN;
  if (listed->linkage == PTX_PRIVATE &&
      (role == ROLE_COPIED || (listed->kind == DEVICE_KERNEL && !entity->address_taken)))
    return PTX_PRIVATE;
  bool is_weak_variable = listed->linkage == PTX_WEAK && listed->kind == DEVICE_VARIABLE;
  return role == ROLE_DEFINED && (entity->stays_weak || is_weak_variable) ? PTX_WEAK : PTX_VISIBLE;
}

static Excerpt excerpt_of(const Target *target, const Entity *entity, PtxLinkage linkage) {
  const PtxListed *listed = entity->listed;
  const unsigned *registers = map_get(&target->restraints.registers, listed->name);
  bool is_dynamic = span_starts(listed->head, ".shared") && span_contains(listed->head, "[]") &&
                    !entity->definition && !map_has(&target->owners, listed->name);
  bool is_constant = linkage != PTX_EXTERN &&
                     map_has(&target->modules.items[entity->module].constants, listed->name);
  return (Excerpt){entity,
                   linkage,
                   listed->name,
                   .is_constant = is_constant,
                   .is_dynamic = is_dynamic,
                   .registers = registers && linkage != PTX_EXTERN ? *registers : 0};
}

// Gives the index of its excerpt. The first role that an entity is given stays.
static size_t add(Gathering *gathering, const Entity *entity, Role role) {
  Part *part = gathering->part;
  void **place =
      map_slot(&gathering->scratch, &gathering->places[entity->module], entity->listed->name);
  if (*place) return *(size_t *)*place;
  *place = arena_copy(&gathering->scratch, &part->excerpts.count, sizeof(size_t));
  Excerpt excerpt = excerpt_of(part->target, entity, linkage_in(entity, role));
  if (role != ROLE_COPIED) excerpt.name = entity->link_name;
  excerpt.is_borrowed = role == ROLE_BORROWED;
  excerpt.is_mentioned = role == ROLE_BORROWED || role == ROLE_DEFINED;
  vec_push(gathering->arena, &part->excerpts, excerpt);
  vec_push(&gathering->scratch, &gathering->uses, 0);
  return part->excerpts.count - 1;
}

static void add_references(Gathering *gathering, const Entity *user) {
  vec_each(reference, &user->listed->references) {
    const Entity *named = catalog_named(gathering->catalog, user, reference);
    const Entity *definition = named->definition;
    Role role = definition ? role_of(gathering, definition) : ROLE_DECLARED;
    if (named != definition || role == ROLE_DECLARED) add(gathering, named, ROLE_DECLARED);
    if (role == ROLE_DECLARED) continue;
    size_t at = add(gathering, definition, role);
    gathering->uses.items[at]++;
  }
}

static int compare_excerpts(const void *left, const void *right) {
  const Entity *a = ((const Excerpt *)left)->entity, *b = ((const Excerpt *)right)->entity;
  if (a->module != b->module) return a->module < b->module ? -1 : 1;
  return a->listed->index < b->listed->index ? -1 : 1;
}

Part *part_of_roots(Arena *arena, const PtxCatalog *catalog, PartKind kind, size_t module,
                    const Entities *roots) {
  const Target *target = catalog->target;
  Part *part = arena_copy(arena, &(Part){target, kind, module, .roots = *roots}, sizeof *part);
  Gathering gathering = {arena, {.on_exhausted = arena->on_exhausted}, catalog, .part = part};
  gathering.places = arena_array(&gathering.scratch, Map, target->modules.count);
  vec_each(root, roots) {
    add(&gathering, *root, ROLE_DEFINED);
    part->spares_recursion |= map_has(&target->restraints.spared, (*root)->listed->name);
  }
  for (size_t i = 0; i < part->excerpts.count; i++)
    if (part->excerpts.items[i].linkage != PTX_EXTERN)
      add_references(&gathering, part->excerpts.items[i].entity);
  // The optimiser may fold loads from a variable if it sees all the code that could change it.
  vec_each(excerpt, &part->excerpts) {
    const Entity *entity = excerpt->entity;
    if (excerpt->is_borrowed && entity->listed->kind == DEVICE_VARIABLE)
      excerpt->is_mentioned = entity->is_wanted || gathering.uses.items[excerpt_at] < entity->uses;
  }
  vec_sort(&part->excerpts, compare_excerpts);
  arena_free(&gathering.scratch);
  return part;
}

Part *part_of_everything(Arena *arena, const PtxCatalog *catalog, PartKind kind) {
  const Target *target = catalog->target;
  Part part = {target, kind, .spares_recursion = target->restraints.spared.count > 0};
  vec_each(module, &target->modules)
    vec_each(each, &catalog->modules[module_at]) {
      const Entity *entity = *each;
      PtxLinkage linkage = entity->definition == entity ? entity->listed->linkage : PTX_EXTERN;
      vec_push(arena, &part.excerpts, excerpt_of(target, entity, linkage));
    }
  return arena_copy(arena, &part, sizeof part);
}

bool part_gains(const Part *part) {
  const Gains *gains = &part->result.gains;
  return gains->inlined || gains->folded || gains->narrowed;
}

const char *part_title(Arena *arena, const Part *part) {
  const Image *image = part->target->image;
  if (part->kind == PART_WHOLE || part->kind == PART_OPEN)
    return modules_text(arena, &image->modules);
  return str_format(arena, "a part of %s", image->modules.items[part->module]->name);
}
