// Each variable, and each function whose address is taken, is defined by one part and only declared
// by the others. Any other function is copied into every part that calls it. A whole part takes no
// function's address, so it can copy them all.
#include "whole/private.h"

enum {
  LENDING_LIMIT = 10000,   // Statements of a function that is lent only in case it can be inlined
  VALUE_LIMIT = 512 << 10, // Bytes of text in the initial value of a variable that is lent
  POINTERS_LIMIT = 64,     // A table of more brings too many functions with it
};

typedef enum Role { ROLE_DECLARED, ROLE_COPIED, ROLE_BORROWED, ROLE_DEFINED } Role;

typedef struct Gathering {
  Arena *arena, scratch;
  const ProgramSummary *summary;
  Part *part;
  Map *added; // For each module: the names that have an excerpt
} Gathering;

static bool is_worth_lending(const Part *part, const ProgramSymbol *variable) {
  const PtxListed *listed = variable->listed;
  if (listed->space == PTX_SHARED) return part->may_be_whole; // For its size
  if (!listed->rest.count || listed->rest.items[0].size > VALUE_LIMIT || variable->stays_weak)
    return false;
  return listed->references.count
             ? part->sees_pointers && listed->references.count <= POINTERS_LIMIT
             : variable->is_constant;
}

bool is_always_copied(const ProgramSummary *summary, const ProgramSymbol *entity) {
  return entity->listed->linkage == PTX_PRIVATE && !entity->address_taken &&
         can_have_copy(summary, entity->module, entity);
}

static Role role_of(const Gathering *gathering, const ProgramSymbol *definition) {
  const Part *part = gathering->part;
  if (part->kind == PART_PLAIN)
    return is_always_copied(gathering->summary, definition) ? ROLE_COPIED : ROLE_DECLARED;
  if (definition->listed->kind == DEVICE_VARIABLE)
    return is_worth_lending(part, definition) ? ROLE_BORROWED : ROLE_DECLARED;
  if (!can_have_copy(gathering->summary, part->module, definition)) return ROLE_DECLARED;
  if (part->kind == PART_WHOLE || !definition->address_taken) return ROLE_COPIED;
  return definition->bulk <= LENDING_LIMIT ? ROLE_BORROWED : ROLE_DECLARED;
}

// A weak function becomes strong, or nvlink would choose anew between it and its rivals.
static PtxLinkage linkage_in(const ProgramSymbol *entity, Role role) {
  const PtxListed *listed = entity->listed;
  if (role == ROLE_DECLARED) return PTX_EXTERN;
  if (listed->linkage == PTX_PRIVATE &&
      (role == ROLE_COPIED || (listed->kind == DEVICE_KERNEL && !entity->address_taken)))
    return PTX_PRIVATE;
  bool is_weak_variable = listed->linkage == PTX_WEAK && listed->kind == DEVICE_VARIABLE;
  return role == ROLE_DEFINED && (entity->stays_weak || is_weak_variable) ? PTX_WEAK : PTX_VISIBLE;
}

// The first role that an entity is given stays.
static void add(Gathering *gathering, const ProgramSymbol *entity, Role role) {
  Part *part = gathering->part;
  const char *name = entity->listed->name;
  if (!map_add(&gathering->scratch, &gathering->added[entity->module], name)) return;
  PartSymbol excerpt = {entity, linkage_in(entity, role),
                        role == ROLE_COPIED ? name : entity->link_name,
                        .is_borrowed = role == ROLE_BORROWED,
                        .is_mentioned = role == ROLE_BORROWED || role == ROLE_DEFINED};
  excerpt.is_constant = excerpt.is_borrowed && entity->is_constant;
  if (role == ROLE_DEFINED && part->kind != PART_PLAIN)
    excerpt.registers = restriction_on(part->target, name).registers;
  vec_push(gathering->arena, &part->excerpts, excerpt);
}

static void add_references(Gathering *gathering, const ProgramSymbol *user) {
  vec_each(reference, &user->listed->references) {
    const ProgramSymbol *named = summary_named(gathering->summary, user, reference);
    const ProgramSymbol *definition = named->definition;
    Role role = definition ? role_of(gathering, definition) : ROLE_DECLARED;
    if (named != definition || role == ROLE_DECLARED) add(gathering, named, ROLE_DECLARED);
    if (role != ROLE_DECLARED) add(gathering, definition, role);
  }
}

static int compare_excerpts(const void *left, const void *right) {
  const ProgramSymbol *a = ((const PartSymbol *)left)->entity,
                      *b = ((const PartSymbol *)right)->entity;
  if (a->module != b->module) return a->module < b->module ? -1 : 1;
  return a->listed->index < b->listed->index ? -1 : 1;
}

// All extern __shared__ arrays start at one address, which one name for them tells the optimiser
// and ptxas. It is the name of the most aligned, since nvlink pads each kernel that uses a name to
// the largest alignment that any module gives it.
static void join_dynamic_arrays(const ProgramSummary *summary, Part *part) {
  const PtxListed *chosen = NULL;
  vec_each(excerpt, &part->excerpts) {
    const PtxListed *listed = excerpt->entity->listed;
    if (is_dynamic_array(summary, excerpt->entity) &&
        (!chosen || listed->alignment > chosen->alignment))
      chosen = listed;
  }
  for (size_t i = 0; chosen && i < part->excerpts.count; i++)
    if (is_dynamic_array(summary, part->excerpts.items[i].entity))
      part->excerpts.items[i].name = chosen->name;
}

// The plain link knows a private variable by its own name.
static void place_constants(const ConstantBank *bank, Part *part) {
  vec_each(excerpt, &part->excerpts) {
    const PtxListed *listed = excerpt->entity->listed;
    if (listed->space != PTX_CONST) continue;
    const uint64_t *offset = bank_offset(bank, excerpt->name);
    if (!offset) offset = bank_offset(bank, listed->name);
    excerpt->offset = offset ? *offset : 0;
  }
}

Part *part_of_roots(Arena *arena, const ProgramSummary *summary, const ConstantBank *bank,
                    Part outline) {
  Part *part = arena_copy(arena, &outline, sizeof outline);
  part->target = summary->target;
  Gathering gathering = {arena, {.on_exhausted = arena->on_exhausted}, summary, .part = part};
  gathering.added = arena_array(&gathering.scratch, Map, part->target->modules.count);
  vec_each(root, &part->roots) add(&gathering, *root, ROLE_DEFINED);
  for (size_t i = 0; i < part->excerpts.count; i++)
    if (part->excerpts.items[i].linkage != PTX_EXTERN)
      add_references(&gathering, part->excerpts.items[i].entity);
  arena_free(&gathering.scratch);
  vec_sort(&part->excerpts, compare_excerpts);
  if (part->kind != PART_PLAIN) join_dynamic_arrays(summary, part);
  if (part->may_be_whole) place_constants(bank, part);
  return part;
}

// Private symbols keep their names, so one that shares its name is not called constant.
Part *part_of_everything(Arena *arena, const ProgramSummary *summary) {
  Part part = {PART_OPEN, .target = summary->target};
  vec_each(module, &part.target->modules)
    vec_each(each, &summary->modules[module_at]) {
      const ProgramSymbol *entity = *each;
      const PtxListed *listed = entity->listed;
      vec_push(
          arena, &part.excerpts,
          (PartSymbol){entity, entity->definition == entity ? listed->linkage : PTX_EXTERN,
                       listed->name,
                       .is_constant = entity->is_constant && entity->link_name == listed->name});
    }
  join_dynamic_arrays(summary, &part);
  return arena_copy(arena, &part, sizeof part);
}

bool part_gains(const Part *part) {
  const PassCounts *gains = &part->result.gains;
  return part->result.is_whole || gains->recursions || gains->inlined || gains->folded ||
         gains->narrowed ||
         restriction_on(part->target, part->roots.items[0]->listed->name).is_demanded;
}

const char *part_title(Arena *arena, const Part *part) {
  const Image *image = part->target->image;
  if (part->kind == PART_OPEN) return modules_text(arena, &image->modules);
  return str_format(arena, "a part of %s", image->modules.items[part->module]->name);
}
