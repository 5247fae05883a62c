// Finds a root's *closure*: what the summary says of one kernel or function together with all that
// it leads to by direct calls. That shows whether the root can have whole-program code.
#include "whole/private.h"

// A function on the path of calls from the root, and the next of its references to follow.
typedef struct PathStep {
  const ProgramSymbol *symbol;
  size_t next;
} PathStep;

typedef struct ClosureWalk {
  Arena *arena, scratch;
  const ProgramSummary *summary;
  CallClosure closure;
  VEC(PathStep) path;
  Map met; // By link name: each function met. The value is not NULL while it is on the path
} ClosureWalk;

static void enter(ClosureWalk *walk, const ProgramSymbol *function) {
  map_put(&walk->scratch, &walk->met, function->link_name, walk);
  vec_push(&walk->scratch, &walk->path, (PathStep){function, 0});
  walk->closure.syncs_grid |= function->listed->syncs_grid;
  if (function->listed->calls_indirectly && !walk->closure.indirect)
    walk->closure.indirect = function;
}

static void add_module(ClosureWalk *walk, size_t module) {
  vec_each(known, &walk->closure.modules) {
    if (*known == module) return;
  }
  vec_push(walk->arena, &walk->closure.modules, module);
}

static void meet_variable(ClosureWalk *walk, const ProgramSymbol *named) {
  CallClosure *closure = &walk->closure;
  const ProgramSymbol *variable = named->definition;
  if (is_dynamic_array(walk->summary, named)) {
    if (named->listed->alignment > closure->dynamic_alignment)
      closure->dynamic_alignment = named->listed->alignment;
  } else if (!variable) {
    if (named->listed->space == PTX_SHARED && !closure->outside) closure->outside = named;
  } else {
    if (variable->listed->linkage == PTX_PRIVATE) add_module(walk, variable->module);
    vec_each(held, &variable->listed->references)
      closure->names_pointers |= held->to->kind == DEVICE_FUNCTION;
  }
}

static void meet_address(ClosureWalk *walk, const ProgramSymbol *function) {
  if (!walk->closure.addressed) walk->closure.addressed = function;
  if (function->listed->is_defined && function->listed->linkage == PTX_PRIVATE)
    add_module(walk, function->module);
}

static void meet_callee(ClosureWalk *walk, const ProgramSymbol *named) {
  CallClosure *closure = &walk->closure;
  const ProgramSymbol *callee = named->definition;
  if (!can_have_copy(walk->summary, walk->path.items[0].symbol->module, callee)) {
    if (!closure->outside && (callee || !device_symbol_is_builtin(named->listed->name)))
      closure->outside = callee ? callee : named;
    return;
  }
  closure->has_copies |= !is_library_function(callee->listed->name);
  if (!map_has(&walk->met, callee->link_name))
    enter(walk, callee);
  else if (map_get(&walk->met, callee->link_name) && !closure->recursive)
    closure->recursive = callee;
}

CallClosure closure_of(Arena *arena, const ProgramSummary *summary, const ProgramSymbol *root) {
  ClosureWalk walk = {arena, {.on_exhausted = arena->on_exhausted}, .summary = summary};
  add_module(&walk, root->module);
  enter(&walk, root);
  while (walk.path.count) {
    PathStep *step = vec_last(&walk.path);
    const ProgramSymbol *user = step->symbol;
    if (step->next == user->listed->references.count) {
      map_put(&walk.scratch, &walk.met, user->link_name, NULL);
      walk.path.count--;
      continue;
    }
    const PtxReference *reference = &user->listed->references.items[step->next++];
    const ProgramSymbol *named = summary_named(summary, user, reference);
    if (named->listed->kind == DEVICE_VARIABLE)
      meet_variable(&walk, named);
    else if (reference->is_call)
      meet_callee(&walk, named);
    else
      meet_address(&walk, named);
  }
  arena_free(&walk.scratch);
  return walk.closure;
}

// Returns the end of a sentence that says why the kernel's part cannot have a copy of `outside`.
static const char *outside_text(Arena *arena, const ProgramSummary *summary,
                                const ProgramSymbol *kernel, const ProgramSymbol *outside) {
  const TargetModule *modules = summary->target->modules.items;
  const TargetModule *owner = map_get(&summary->target->owners, outside->listed->name);
  if (outside->definition != outside)
    return owner ? str_format(arena, "which is linked as %s has it", owner->module->name)
                 : "for which no module has PTX";
  if (!str_equal(modules[outside->module].options, modules[kernel->module].options))
    return str_format(arena, "and %s has other options for ptxas",
                      modules[outside->module].module->name);
  return outside->stays_weak ? "which has rivals among which only nvlink can choose"
                             : "which declares a variable that its copies could not share";
}

const char *closure_obstacle(Arena *arena, const ProgramSummary *summary,
                             const ProgramSymbol *kernel, const CallClosure *closure) {
  if (closure->indirect) return INDIRECT_CALLS_REASON;
  if (closure->outside)
    return str_format(arena, "it uses `%s`, %s", brief_title(arena, closure->outside->listed->name),
                      outside_text(arena, summary, kernel, closure->outside));
  if (closure->recursive)
    return str_format(arena, "it calls `%s`, which is recursive",
                      brief_title(arena, closure->recursive->listed->name));
  if (closure->addressed)
    return str_format(arena, "it takes the address of `%s`",
                      brief_title(arena, closure->addressed->listed->name));
  return NULL;
}
