#include "device/cut.h"

#include "plan/strategy.h"

// In statements as the compiler wrote them. ptxas takes some 100,000 a second, and 20 ms to start.
enum {
  PART_BULK = 32000,
  SMALL_BULK = 8000, // A program that is not worth cutting
  WHOLE_BULK = 80000,
};

static bool is_definition(const Entity *entity) { return entity->definition == entity; }

// A function's address, or a table of them, may turn an indirect call into a direct one.
static bool may_gain(const PtxCatalog *catalog, const Entity *entity) {
  if (!entity->listed->makes_calls) return false;
  vec_each(reference, &entity->listed->references) {
    const Entity *used = catalog_named(catalog, entity, reference)->definition;
    if (!used || !have_same_options(catalog, entity->module, used->module)) continue;
    if (used->listed->kind == DEVICE_VARIABLE
            ? used->listed->references.count > 0
            : entity_can_be_lent(used) && !is_library_function(used->listed->name))
      return true;
  }
  return false;
}

// Whether it will run as itself, and not only as copies in other parts.
static bool is_root(const Entity *entity) {
  return is_definition(entity) && entity->is_live && entity->listed->kind != DEVICE_VARIABLE &&
         (entity->is_wanted || !entity_can_be_copied(entity));
}

static Entities promising_roots(Arena *arena, const PtxCatalog *catalog, size_t module) {
  Entities roots = {0};
  vec_each(entity, &catalog->modules[module]) {
    if (is_root(*entity) && !(*entity)->is_held && may_gain(catalog, *entity))
      vec_push(arena, &roots, *entity);
  }
  return roots;
}

static bool can_be_whole(const Target *target) {
  const TargetModule *first = target->modules.items;
  // A whole program has one virtual architecture, by which CUB chooses its kernels.
  vec_each(module, &target->modules) {
    if (!module->listing || !str_equal(module->options, first->options) ||
        module->listing->target != first->listing->target)
      return false;
  }
  return !target->restraints.must_link && !target->undecided.count && !target->plain.only_kept &&
         !target->image->options->nvlink.count;
}

// What the choice between a whole program and parts goes by.
typedef struct Shape {
  size_t bulk, promising_modules;
  bool has_bystanders;  // A module has kernels, and nothing to gain
  bool has_subroutines; // Which in relocatable code follow the full calling convention
} Shape;

static void add_to_shape(const PtxCatalog *catalog, size_t index, Shape *shape) {
  const TargetModule *module = &catalog->target->modules.items[index];
  bool has_kernels = false, is_promising = false;
  vec_each(entity, &catalog->modules[index]) {
    if (is_root(*entity)) shape->bulk += (*entity)->bulk;
    is_promising |= is_root(*entity) && may_gain(catalog, *entity);
  }
  vec_each(symbol, &module->cubin->symbols) {
    has_kernels |= is_users_kernel(*symbol);
    shape->has_subroutines |= (*symbol)->defined && is_library_function((*symbol)->name);
  }
  shape->promising_modules += is_promising;
  shape->has_bystanders |= has_kernels && !is_promising;
}

bool suits_whole_program(const PtxCatalog *catalog) {
  const Target *target = catalog->target;
  if (!can_be_whole(target)) return false;
  Shape shape = {0};
  vec_each(module, &target->modules) add_to_shape(catalog, module_at, &shape);
  if (target_is_hurt(target)) return true;
  if (is_forced_to_ptx(target->image)) return shape.bulk <= WHOLE_BULK;
  if (shape.has_bystanders || !shape.promising_modules) return false;
  if (shape.has_subroutines || target->plain.findings.unknown_stacks.count)
    return shape.bulk <= WHOLE_BULK;
  return shape.promising_modules == 1 && shape.bulk <= SMALL_BULK;
}

typedef struct Group {
  Entities roots;
  unsigned depth; // The bits of their names' hashes that they share
} Group;

typedef VEC(Group) GroupList;

static bool is_too_large(const Group *group, PartKind kind) {
  size_t bulk = 0;
  vec_each(root, &group->roots)
    bulk += kind == PART_PLAIN ? (*root)->listed->weight : (*root)->bulk;
  return bulk > PART_BULK && group->roots.count > 1 && group->depth < 64;
}

// A group that is too large is halved by one more bit of each name's hash. So an edit moves no root
// into another part, except by splitting or joining its own.
static GroupList grouped(Arena *arena, const Entities *roots, PartKind kind) {
  GroupList open = {0}, done = {0};
  vec_push(arena, &open, (Group){*roots, 0});
  while (open.count) {
    Group group = open.items[--open.count];
    if (!is_too_large(&group, kind)) {
      if (group.roots.count) vec_push(arena, &done, group);
      continue;
    }
    Group halves[2] = {{.depth = group.depth + 1}, {.depth = group.depth + 1}};
    vec_each(root, &group.roots) {
      Group *half = &halves[digest_of(span_of_text((*root)->listed->name)).low >> group.depth & 1];
      vec_push(arena, &half->roots, *root);
    }
    vec_push(arena, &open, halves[1]);
    vec_push(arena, &open, halves[0]);
  }
  return done;
}

PartList cut_promising_parts(Arena *arena, const PtxCatalog *catalog) {
  PartList parts = {0};
  vec_each(module, &catalog->target->modules) {
    Entities roots = promising_roots(arena, catalog, module_at);
    GroupList groups = grouped(arena, &roots, PART_OPTIMIZED);
    vec_each(group, &groups)
      vec_push(arena, &parts,
               part_of_roots(arena, catalog, PART_OPTIMIZED, module_at, &group->roots));
  }
  return parts;
}

// What is left to define once the parts that have gained are known.
typedef struct Remainder {
  bool *is_replaced; // By module
  Map built, needed; // Link names
  Entities reached;
} Remainder;

static void need(Arena *arena, Remainder *remainder, Entity *definition) {
  if (definition && map_add(arena, &remainder->needed, definition->link_name))
    vec_push(arena, &remainder->reached, definition);
}

// A private symbol is out of reach in its module's machine code, so that module is assembled again.
static void note_gainer(Arena *arena, const PtxCatalog *catalog, const Part *part,
                        Remainder *remainder) {
  remainder->is_replaced[part->module] = true;
  vec_each(root, &part->roots) map_add(arena, &remainder->built, (*root)->link_name);
  vec_each(name, &part->result.needs) {
    Entity *definition = map_get(&catalog->definitions, *name);
    need(arena, remainder, definition);
    if (definition && definition->listed->linkage == PTX_PRIVATE)
      remainder->is_replaced[definition->module] = true;
  }
}

static Remainder remainder_of(Arena *arena, const PtxCatalog *catalog, const PartList *gainers) {
  Remainder remainder = {.is_replaced = arena_array(arena, bool, catalog->target->modules.count)};
  vec_each(part, gainers) note_gainer(arena, catalog, *part, &remainder);
  vec_each(module, &catalog->target->modules)
    vec_each(each, &catalog->modules[module_at]) {
      Entity *entity = *each;
      bool stays = !remainder.is_replaced[module_at];
      bool is_asked_for = entity->listed->kind != DEVICE_FUNCTION || entity->is_wanted;
      if (!entity->listed->is_defined || !(stays || (is_definition(entity) && is_asked_for)))
        continue;
      need(arena, &remainder, entity->definition);
      // A definition with rivals is not the only one of its name.
      if (entity->listed->linkage == PTX_WEAK) vec_push(arena, &remainder.reached, entity);
    }
  catalog_spread(arena, catalog, &remainder.reached, &remainder.needed, &remainder.built);
  return remainder;
}

// An image has the lowest virtual architecture of its pieces, and an optimised part has the highest
// of the modules that it draws on. So a module with a lower one always gets a plain part.
static bool has_older_target(const Target *target, size_t index) {
  vec_each(module, &target->modules) {
    if (module->listing && module->listing->target > target->modules.items[index].listing->target)
      return true;
  }
  return false;
}

static void add_plain_parts(Arena *arena, const PtxCatalog *catalog, const Remainder *remainder,
                            size_t module, PartList *parts) {
  Entities functions = {0}, variables = {0};
  vec_each(each, &catalog->modules[module]) {
    Entity *entity = *each;
    bool is_copied = entity->listed->linkage == PTX_PRIVATE && entity_can_be_copied(entity);
    if (is_definition(entity) && !is_copied && map_has(&remainder->needed, entity->link_name) &&
        !map_has(&remainder->built, entity->link_name))
      vec_push(arena, entity->listed->kind == DEVICE_VARIABLE ? &variables : &functions, entity);
  }
  GroupList groups = grouped(arena, &functions, PART_PLAIN);
  if (!groups.count && (variables.count || has_older_target(catalog->target, module)))
    vec_push(arena, &groups, (Group){0});
  vec_each(variable, &variables) vec_push(arena, &groups.items[0].roots, *variable);
  vec_each(group, &groups)
    vec_push(arena, parts, part_of_roots(arena, catalog, PART_PLAIN, module, &group->roots));
}

PartList cut_plain_parts(Arena *arena, const PtxCatalog *catalog, const PartList *gainers) {
  Remainder remainder = remainder_of(arena, catalog, gainers);
  PartList parts = {0};
  vec_each(module, &catalog->target->modules) {
    if (remainder.is_replaced[module_at])
      add_plain_parts(arena, catalog, &remainder, module_at, &parts);
  }
  return parts;
}
