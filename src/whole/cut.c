// Cuts a target into parts. The *promising* parts come first, and hold the kernels and functions
// that may become faster. A module that has such a part gives up its machine code, so *plain* parts
// then define all the rest of it that anything still needs.
#include "whole/private.h"

// Sizes are in statements, as the compiler wrote them. ptxas assembles some 100,000 a second, and
// takes 20 ms to start.
enum {
  PART_BULK = 16000, // A part with several roots is split if it is larger than this
  // Code that is reached through pointers gains little. It is not worth assembling a module again
  // for such code if the module has more of it than this.
  VIRTUAL_WEIGHT = 2000,
};

static bool is_definition(const ProgramSymbol *symbol) { return symbol->definition == symbol; }

// Roots that may share a part.
typedef struct RootGroup {
  ProgramSymbols roots;
  unsigned depth; // How many low bits of their names' hashes they share
} RootGroup;

typedef VEC(RootGroup) RootGroups;

static bool is_too_large(const RootGroup *group, PartKind kind) {
  size_t bulk = 0;
  vec_each(root, &group->roots)
    bulk += kind == PART_PLAIN ? (*root)->listed->weight : (*root)->bulk;
  return bulk > PART_BULK && group->roots.count > 1 && group->depth < 64;
}

// Splits roots into groups that are small enough. A group that is too large is halved by one more
// bit of each name's hash. So an edit moves no root into another part, except by splitting or
// joining its own, and the other parts stay in the cache.
static RootGroups grouped(Arena *arena, const ProgramSymbols *roots, PartKind kind) {
  RootGroups open = {0}, done = {0};
  vec_push(arena, &open, (RootGroup){*roots, 0});
  while (open.count) {
    RootGroup group = open.items[--open.count];
    if (!is_too_large(&group, kind)) {
      if (group.roots.count) vec_push(arena, &done, group);
      continue;
    }
    RootGroup halves[2] = {{.depth = group.depth + 1}, {.depth = group.depth + 1}};
    vec_each(root, &group.roots) {
      RootGroup *half =
          &halves[digest_of(span_of_text((*root)->listed->name)).low >> group.depth & 1];
      vec_push(arena, &half->roots, *root);
    }
    vec_push(arena, &open, halves[1]);
    vec_push(arena, &open, halves[0]);
  }
  return done;
}

static void add_parts(Arena *arena, const ProgramSummary *summary, const ConstantBank *bank,
                      Part draft, PartList *parts) {
  RootGroups groups = grouped(arena, &draft.roots, draft.kind);
  vec_each(group, &groups) {
    draft.roots = group->roots;
    vec_push(arena, parts, part_of_roots(arena, summary, bank, draft));
  }
}

// The choice of one module's roots, and of the parts that they go into.
typedef struct Cutter {
  Arena *arena;
  const ProgramSummary *summary;
  const Map *kept; // The kernels that the link keeps, or NULL for all
  Map *remarks;
  VEC(Part) drafts;
  Map shared; // By what roots must have in common to share a part: its index in `drafts`
} Cutter;

// Returns true if a kernel or function may be changed, and will run as itself and not only as
// copies in other parts.
static bool is_root(const Cutter *cutter, const ProgramSymbol *symbol) {
  const Target *target = cutter->summary->target;
  const PtxListed *listed = symbol->listed;
  if (!is_definition(symbol) || !symbol->is_live || map_has(&target->undecided, listed->name) ||
      restriction_on(target, listed->name).allowed_change == ALLOWED_CHANGE_PLAIN)
    return false;
  if (listed->kind != DEVICE_KERNEL)
    return listed->kind == DEVICE_FUNCTION && (symbol->is_wanted || symbol->address_taken);
  return (!cutter->kept || map_has(cutter->kept, listed->name)) &&
         (is_forced_to_ptx(target->image) || target->modules.items[symbol->module].is_hurt ||
          !symbol->in_cubin || function_pays_for_relocation(symbol->in_cubin));
}

// Returns why the root is not to be assembled again, with each module that it takes along, or NULL
// if it may be. Code with indirect calls is assembled again only where that costs little.
static const char *cost_obstacle(const Cutter *cutter, const ProgramSymbol *root,
                                 const CallClosure *closure) {
  const Target *target = cutter->summary->target;
  bool is_kernel = root->listed->kind == DEVICE_KERNEL;
  bool is_virtual =
      !is_kernel || closure->indirect || closure->addressed || closure->names_pointers;
  bool is_rationed = is_virtual && !is_forced_to_ptx(target->image);
  if (is_rationed && root->bulk > PART_BULK && (closure->indirect || !is_kernel))
    return INDIRECT_CALLS_REASON;
  vec_each(index, &closure->modules) {
    const TargetModule *module = &target->modules.items[*index];
    if (module->is_fixed)
      return str_format(cutter->arena, "%s keeps its machine code", module->module->name);
    if (is_rationed && cutter->summary->virtual_weights[*index] > VIRTUAL_WEIGHT)
      return closure->indirect
                 ? INDIRECT_CALLS_REASON
                 : str_format(cutter->arena,
                              "it deals in virtual functions, of which %s has too many to assemble "
                              "again unless --strategy ptx asks for it",
                              module->module->name);
  }
  return NULL;
}

// Adds a root to a draft that suits it, or to a new one. ptxas pads each kernel's static shared
// memory to the most aligned extern array of its part, so only roots that agree in that alignment
// share one.
static void add_root(Cutter *cutter, ProgramSymbol *root, Part draft, uint64_t alignment,
                     bool is_alone) {
  Arena *arena = cutter->arena;
  const char *key = is_alone
                        ? root->link_name
                        : str_format(arena, "%d %d %zu", draft.kind, draft.sees_pointers,
                                     alignment > DYNAMIC_MEMORY_ALIGNMENT ? (size_t)alignment : 0);
  void **index = map_slot(arena, &cutter->shared, key);
  if (!*index) {
    *index = arena_copy(arena, &cutter->drafts.count, sizeof(size_t));
    vec_push(arena, &cutter->drafts, draft);
  }
  vec_push(arena, &cutter->drafts.items[*(size_t *)*index].roots, root);
}

// Decides whether a root gets a part, and of which kind. Inlining may show the target of an
// indirect call, and so remove all that stands in the way of whole-program code. A kernel with that
// chance gets a part of its own, since a part is sealed either entirely or not at all.
static void consider(Cutter *cutter, ProgramSymbol *root) {
  const Target *target = cutter->summary->target;
  Restriction restriction = restriction_on(target, root->listed->name);
  CallClosure closure = closure_of(cutter->arena, cutter->summary, root);
  bool is_kernel = root->listed->kind == DEVICE_KERNEL;
  const char *too_costly = cost_obstacle(cutter, root, &closure);
  const char *obstacle = closure_obstacle(cutter->arena, cutter->summary, root, &closure);
  if (is_kernel)
    map_put(cutter->arena, cutter->remarks, root->listed->name,
            (void *)(too_costly ? too_costly
                     : obstacle ? obstacle
                                : target->must_link));
  Part draft = {PART_LINKED, .module = root->module,
                .sees_pointers = closure.indirect && (closure.addressed || closure.names_pointers),
                .keeps_convention = restriction.allowed_change >= ALLOWED_CHANGE_USUAL_CALLS,
                .spares_recursion = restriction.allowed_change == ALLOWED_CHANGE_SPARED};
  draft.may_be_whole = is_kernel && !target->must_link &&
                       restriction.allowed_change == ALLOWED_CHANGE_WHOLE && !closure.outside &&
                       (!obstacle || draft.sees_pointers);
  if (draft.may_be_whole && !obstacle) draft.kind = PART_WHOLE;
  if (too_costly ||
      !(draft.may_be_whole || draft.sees_pointers || closure.has_copies || restriction.is_demanded))
    return;
  add_root(cutter, root, draft, closure.dynamic_alignment,
           restriction.is_alone || restriction.allowed_change != ALLOWED_CHANGE_WHOLE ||
               (draft.may_be_whole && obstacle));
}

PartList cut_promising_parts(Arena *arena, const ProgramSummary *summary, const ConstantBank *bank,
                             Map *remarks) {
  const Strings *only_kept = summary->target->plain.only_kept;
  Map kept = {0};
  for (size_t i = 0; only_kept && i < only_kept->count; i++)
    map_add(arena, &kept, only_kept->items[i]);
  PartList parts = {0};
  vec_each(module, &summary->target->modules) {
    Cutter cutter = {arena, summary, only_kept ? &kept : NULL, .remarks = remarks};
    vec_each(symbol, &summary->modules[module_at]) {
      if (is_root(&cutter, *symbol)) consider(&cutter, *symbol);
    }
    vec_each(draft, &cutter.drafts) add_parts(arena, summary, bank, *draft, &parts);
  }
  return parts;
}

// What is left to define once the parts that have gained are known.
typedef struct Remainder {
  bool *is_replaced; // By module: parts take the place of its machine code
  Map built, needed; // The link names that the gaining parts define, and those that anything needs
  ProgramSymbols reached;
} Remainder;

// Returns true for __constant__ data. A module keeps all of that, even a weak variable that loses
// to another definition. The linked image's bank then has the layout of the plain link's, which
// sealed parts expect.
static bool is_in_bank(const ProgramSymbol *symbol) {
  return symbol->listed->is_defined && symbol->listed->space == PTX_CONST;
}

static void need(Arena *arena, Remainder *remainder, ProgramSymbol *definition) {
  if (definition && map_add(arena, &remainder->needed, definition->link_name))
    vec_push(arena, &remainder->reached, definition);
}

// Records what a gaining part defines and needs. A private symbol cannot be reached in its module's
// machine code, so a module that has a needed one is assembled again too.
static void note_gainer(Arena *arena, const ProgramSummary *summary, const Part *part,
                        Remainder *remainder) {
  remainder->is_replaced[part->module] = true;
  vec_each(root, &part->roots) map_add(arena, &remainder->built, (*root)->link_name);
  vec_each(name, &part->result.needs) {
    ProgramSymbol *definition = map_get(&summary->definitions, *name);
    need(arena, remainder, definition);
    if (definition && definition->listed->linkage == PTX_PRIVATE)
      remainder->is_replaced[definition->module] = true;
  }
}

// Returns true if the module defines a kernel that a gaining part also defines. When a strong
// kernel displaces a weak one, nvlink keeps some of the weak one's data too, so the weak one must
// go.
static bool has_displaced_kernel(const ProgramSummary *summary, size_t module,
                                 const Remainder *remainder) {
  vec_each(symbol, &summary->modules[module]) {
    const PtxListed *listed = (*symbol)->listed;
    if (listed->kind == DEVICE_KERNEL && listed->is_defined &&
        map_has(&remainder->built, (*symbol)->link_name))
      return true;
  }
  return false;
}

static Remainder remainder_of(Arena *arena, const ProgramSummary *summary,
                              const PartList *gainers) {
  Remainder remainder = {.is_replaced = arena_array(arena, bool, summary->target->modules.count)};
  vec_each(part, gainers) note_gainer(arena, summary, *part, &remainder);
  vec_each(module, &summary->target->modules)
    remainder.is_replaced[module_at] |=
        !module->is_fixed && has_displaced_kernel(summary, module_at, &remainder);
  vec_each(module, &summary->target->modules)
    vec_each(each, &summary->modules[module_at]) {
      ProgramSymbol *symbol = *each;
      bool stays = !remainder.is_replaced[module_at];
      bool is_asked_for = symbol->listed->kind != DEVICE_FUNCTION || symbol->is_wanted;
      if (!symbol->listed->is_defined ||
          !(stays || is_in_bank(symbol) || (is_definition(symbol) && is_asked_for)))
        continue;
      need(arena, &remainder, symbol->definition);
      // A weak definition may lose to another of its name and still stay in its module, so what it
      // names is needed too.
      if (symbol->listed->linkage == PTX_WEAK) vec_push(arena, &remainder.reached, symbol);
    }
  summary_spread(arena, summary, &remainder.reached, &remainder.needed, &remainder.built);
  return remainder;
}

// Returns true if another module's PTX is for a newer virtual architecture. An image has the lowest
// virtual architecture of its inputs, and an optimised part has the highest of the modules that it
// draws on. So a module with a lower one always gets a plain part, which keeps the image's as it
// was.
static bool has_older_target(const Target *target, size_t index) {
  vec_each(module, &target->modules) {
    if (module->listing && module->listing->target > target->modules.items[index].listing->target)
      return true;
  }
  return false;
}

static void add_plain_parts(Arena *arena, const ProgramSummary *summary, const Remainder *remainder,
                            size_t module, PartList *parts) {
  ProgramSymbols functions = {0}, variables = {0};
  vec_each(each, &summary->modules[module]) {
    ProgramSymbol *symbol = *each;
    if (is_in_bank(symbol) || (is_definition(symbol) && !is_always_copied(summary, symbol) &&
                               map_has(&remainder->needed, symbol->link_name) &&
                               !map_has(&remainder->built, symbol->link_name)))
      vec_push(arena, symbol->listed->kind == DEVICE_VARIABLE ? &variables : &functions, symbol);
  }
  RootGroups groups = grouped(arena, &functions, PART_PLAIN);
  if (!groups.count && (variables.count || has_older_target(summary->target, module)))
    vec_push(arena, &groups, (RootGroup){0});
  vec_each(variable, &variables) vec_push(arena, &groups.items[0].roots, *variable);
  vec_each(group, &groups)
    vec_push(arena, parts,
             part_of_roots(arena, summary, NULL,
                           (Part){PART_PLAIN, .module = module, .roots = group->roots}));
}

PartList cut_plain_parts(Arena *arena, const ProgramSummary *summary, const PartList *gainers) {
  Remainder remainder = remainder_of(arena, summary, gainers);
  PartList parts = {0};
  vec_each(module, &summary->target->modules) {
    if (remainder.is_replaced[module_at])
      add_plain_parts(arena, summary, &remainder, module_at, &parts);
  }
  return parts;
}
