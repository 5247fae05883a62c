// Makes the one summary of a target's whole program, before it is cut into parts. The summary holds
// every function and variable of the listed modules, with each name resolved as the plain link
// resolves it. It also holds all the facts that no single part could know. Parts only read it.
#include "whole/private.h"

#include <inttypes.h>

enum { BULK_LIMIT = 100000 };

static bool is_public_definition(const ProgramSymbol *symbol) {
  return symbol->listed->is_defined && symbol->listed->linkage != PTX_PRIVATE;
}

static ProgramSymbols symbols_of(Arena *arena, const TargetModule *module, size_t index) {
  const PtxListing *listing = module->listing;
  ProgramSymbols symbols = {0};
  if (!listing || !listing->items.count) return symbols;
  vec_each(listed, &listing->items) {
    ProgramSymbol symbol = {*listed, index, .link_name = (*listed)->name};
    vec_push(arena, &symbols, arena_copy(arena, &symbol, sizeof symbol));
  }
  for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
    const DeviceSymbol *symbol = module->cubin->symbols.items[i];
    const PtxListed *listed = map_get(&listing->names, symbol->name);
    if (listed) symbols.items[listed->index]->in_cubin = symbol;
  }
  return symbols;
}

// Makes a public definition the one for its name, if the plain link takes it. Where no plain link
// has shown that, a strong definition is preferred, and then the first weak one.
static void choose_definition(Arena *arena, ProgramSummary *summary, ProgramSymbol *symbol) {
  const Target *target = summary->target;
  const char *name = symbol->listed->name;
  const TargetModule *owner = map_get(&target->owners, name);
  const ProgramSymbol *known = map_get(&summary->definitions, name);
  if (map_has(&target->undecided, name)) return;
  if (owner ? owner == &target->modules.items[symbol->module]
            : !known || (known->listed->linkage == PTX_WEAK && symbol->listed->linkage != PTX_WEAK))
    map_put(arena, &summary->definitions, name, symbol);
}

// Returns true if some module shows neither symbols nor a listing, and so may name or define
// anything.
static bool has_hidden_code(const Target *target) {
  vec_each(module, &target->modules) {
    if (!module->cubin && !module->listing && !module_is_device_runtime(module->module))
      return true;
  }
  return false;
}

// Sets the definition that a symbol stands for. A second strong definition stands for itself, so
// that it is still found to be a fault.
static void resolve(ProgramSummary *summary, ProgramSymbol *symbol, bool has_hidden) {
  const PtxListed *listed = symbol->listed;
  bool is_undecided = map_has(&summary->target->undecided, listed->name);
  bool stands = listed->is_defined && (listed->linkage != PTX_WEAK || is_undecided);
  symbol->definition = stands ? symbol : map_get(&summary->definitions, listed->name);
  symbol->stays_weak = listed->linkage == PTX_WEAK && (is_undecided || has_hidden);
  symbol->is_named_outside = symbol->is_wanted =
      listed->linkage != PTX_PRIVATE && (is_undecided || has_hidden);
}

static void note_name(Arena *arena, Map *seen, Map *shared, const char *name) {
  if (!map_add(arena, seen, name)) map_add(arena, shared, name);
}

// Sets the link names of private symbols. A private symbol becomes public when another part needs
// it, so it gets a name that no other module has. That is made from the module's id, which edits do
// not change. nvcc has already made unique the names that the host asks for. Where the host may ask
// for any name, one is changed only if it clashes.
static void name_privates(Arena *arena, ProgramSummary *summary, bool has_hidden) {
  Map seen = {0}, shared = {0};
  vec_each(module, &summary->target->modules) {
    vec_each(symbol, &summary->modules[module_at])
      note_name(arena, &seen, &shared, (*symbol)->listed->name);
    for (size_t i = 0; !module->listing && module->cubin && i < module->cubin->symbols.count; i++)
      note_name(arena, &seen, &shared, module->cubin->symbols.items[i]->name);
  }
  vec_each(module, &summary->target->modules) {
    const char *id = module->module->id;
    uint64_t tag = id ? digest_of(span_of_text(id)).low : module_at;
    bool tags_all = has_hidden ||
                    (id && summary->target->reach->names && !module_is_from_clang(module->module));
    vec_each(each, &summary->modules[module_at]) {
      ProgramSymbol *symbol = *each;
      const PtxListed *listed = symbol->listed;
      if (!listed->is_defined || listed->linkage != PTX_PRIVATE) continue;
      if ((tags_all || map_has(&shared, listed->name)) && listed->kind != DEVICE_KERNEL &&
          !str_starts(listed->name, "__nv_static_"))
        symbol->link_name = str_format(arena, "%s$%" PRIu64, listed->name, tag);
      map_put(arena, &summary->definitions, symbol->link_name, symbol);
    }
  }
}

static bool have_same_options(const ProgramSummary *summary, size_t module, size_t other) {
  const TargetModule *modules = summary->target->modules.items;
  return str_equal(modules[module].options, modules[other].options);
}

static void count_references(const ProgramSummary *summary, const ProgramSymbol *user) {
  vec_each(reference, &user->listed->references) {
    ProgramSymbol *used = summary_named(summary, user, reference)->definition;
    if (!used) continue;
    used->is_used = true;
    used->address_taken |= !reference->is_call;
    used->is_wanted |= !have_same_options(summary, user->module, used->module);
  }
}

// Marks the definitions that a module with no listing names.
static void note_outside_uses(const ProgramSummary *summary, const Cubin *cubin) {
  vec_each(symbol, &cubin->symbols) {
    ProgramSymbol *used = map_get(&summary->definitions, (*symbol)->name);
    if (used && (*symbol)->binding != STB_LOCAL) used->is_named_outside = used->is_wanted = true;
  }
}

bool can_have_copy(const ProgramSummary *summary, size_t module, const ProgramSymbol *function) {
  return function && function->listed->kind == DEVICE_FUNCTION && !function->listed->is_pinned &&
         !function->stays_weak && have_same_options(summary, module, function->module);
}

bool is_dynamic_array(const ProgramSummary *summary, const ProgramSymbol *symbol) {
  const PtxListed *listed = symbol->listed;
  return listed->space == PTX_SHARED && span_contains(listed->head, "[]") && !symbol->definition &&
         !map_has(&summary->target->owners, listed->name);
}

// A function on the path of calls that is being weighed.
typedef struct WeighingStep {
  ProgramSymbol *symbol;
  size_t next; // The next of its references to follow
} WeighingStep;

// Sets `bulk` for a function and all that it calls, callees first. A callee that closes a cycle
// counts with as much of its bulk as has been found so far.
static void weigh(Arena *arena, const ProgramSummary *summary, ProgramSymbol *root) {
  VEC(WeighingStep) path = {0};
  root->bulk = root->listed->weight + 1;
  vec_push(arena, &path, (WeighingStep){root, 0});
  while (path.count) {
    WeighingStep *step = vec_last(&path);
    ProgramSymbol *user = step->symbol;
    if (step->next == user->listed->references.count) {
      path.count--;
      continue;
    }
    const PtxReference *reference = &user->listed->references.items[step->next];
    ProgramSymbol *callee =
        reference->is_call ? summary_named(summary, user, reference)->definition : NULL;
    if (callee && !callee->bulk) {
      callee->bulk = callee->listed->weight + 1;
      vec_push(arena, &path, (WeighingStep){callee, 0});
      continue;
    }
    if (callee != user && can_have_copy(summary, user->module, callee) && user->bulk < BULK_LIMIT)
      user->bulk += callee->bulk;
    step->next++;
  }
}

void summary_spread(Arena *arena, const ProgramSummary *summary, ProgramSymbols *reached, Map *seen,
                    const Map *ends) {
  for (size_t i = 0; i < reached->count; i++) {
    const ProgramSymbol *user = reached->items[i];
    if (user->definition == user && map_has(ends, user->link_name)) continue;
    vec_each(reference, &user->listed->references) {
      ProgramSymbol *used = summary_named(summary, user, reference)->definition;
      if (used && map_add(arena, seen, used->link_name)) vec_push(arena, reached, used);
    }
  }
}

static void find_live(Arena *arena, const ProgramSummary *summary,
                      const ProgramSymbols *definitions) {
  ProgramSymbols live = {0};
  vec_each(symbol, definitions) {
    if ((*symbol)->listed->kind != DEVICE_FUNCTION || (*symbol)->is_wanted)
      vec_push(arena, &live, *symbol);
  }
  summary_spread(arena, summary, &live, &(Map){0}, &(Map){0});
  vec_each(symbol, &live) (*symbol)->is_live = true;
}

static void weigh_virtual_code(Arena *arena, ProgramSummary *summary,
                               const ProgramSymbols *definitions) {
  ProgramSymbols reached = {0};
  Map seen = {0};
  vec_each(symbol, definitions) {
    if ((*symbol)->listed->kind == DEVICE_FUNCTION && (*symbol)->address_taken &&
        map_add(arena, &seen, (*symbol)->link_name))
      vec_push(arena, &reached, *symbol);
  }
  summary_spread(arena, summary, &reached, &seen, &(Map){0});
  summary->virtual_weights = arena_array(arena, size_t, summary->target->modules.count);
  vec_each(symbol, &reached)
    summary->virtual_weights[(*symbol)->module] += (*symbol)->listed->weight;
}

ProgramSummary *summary_of_names(Arena *arena, const Target *target) {
  ProgramSummary *summary = arena_new(arena, ProgramSummary);
  *summary = (ProgramSummary){target,
                              .modules = arena_array(arena, ProgramSymbols, target->modules.count)};
  ProgramSymbols all = {0}, definitions = {0};
  bool has_hidden = has_hidden_code(target);
  vec_each(module, &target->modules) {
    summary->modules[module_at] = symbols_of(arena, module, module_at);
    vec_each(symbol, &summary->modules[module_at]) {
      vec_push(arena, &all, *symbol);
      if (is_public_definition(*symbol)) choose_definition(arena, summary, *symbol);
    }
  }
  vec_each(symbol, &all) {
    resolve(summary, *symbol, has_hidden);
    if ((*symbol)->definition == *symbol) vec_push(arena, &definitions, *symbol);
  }
  vec_each(module, &target->modules) {
    if (!module->listing && module->cubin) note_outside_uses(summary, module->cubin);
  }
  name_privates(arena, summary, has_hidden);
  vec_each(symbol, &definitions) count_references(summary, *symbol);
  vec_each(symbol, &definitions) {
    if (!(*symbol)->bulk) weigh(arena, summary, *symbol);
  }
  find_live(arena, summary, &definitions);
  weigh_virtual_code(arena, summary, &definitions);
  return summary;
}
