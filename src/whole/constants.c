// Finds the variables that keep their initial values, so that a load from one may be folded. PTX
// does not say which they are. Two facts about the whole program are needed: that the host cannot
// set the variable, and that no device code stores to it or lets its address escape.
#include "whole/private.h"

// Returns true if source code outside one function has no way to name the variable. That holds for
// a function's static, which the C++ ABI marks with _ZZ. It also holds for a private variable of
// nvcc's, such as a literal, that lacks the prefix by which the runtime finds file-local ones.
static bool is_nameless(const Module *module, const PtxListed *variable) {
  if (variable->linkage != PTX_VISIBLE && str_starts(variable->name, "_ZZ")) return true;
  return variable->linkage == PTX_PRIVATE && module->id && !module_is_from_clang(module) &&
         !str_starts(variable->name, "__nv_static_");
}

// Returns true unless it is sure that host code never sets the variable. cudaMemcpyToSymbol sets a
// const variable as readily as any other, from any file that can name it. A device-link step does
// not see the host's other files. Nor can the users of a weak variable be found, since each file
// that uses one also defines it.
static bool host_may_set(const Target *target, const Modules *linked, const ProgramSymbol *variable,
                         bool is_declared_const) {
  const PtxListed *listed = variable->listed;
  const HostReach *reach = target->reach;
  DeviceSymbol symbol = {.name = listed->name};
  if (is_nameless(target->modules.items[variable->module].module, listed))
    return listed->linkage == PTX_WEAK && reach->names && host_reaches(reach, linked, &symbol);
  if (!is_declared_const || listed->linkage == PTX_WEAK) return true;
  return (listed->linkage != PTX_PRIVATE && !reach->is_whole) ||
         host_reaches(reach, linked, &symbol);
}

// Returns true for a variable that is worth examining. A string is not, since folding a load from
// one would gain nothing.
static bool may_be_constant(const Target *target, const ProgramSymbol *symbol) {
  const PtxListed *listed = symbol->listed;
  return listed->kind == DEVICE_VARIABLE && symbol->definition == symbol && listed->rest.count &&
         !str_starts(listed->name, "$str") && symbol->is_used && !symbol->is_named_outside &&
         !(target->is_open && listed->linkage != PTX_PRIVATE);
}

// Sets `is_constant` for each variable that the host cannot set, and adds to `doubtful` those that
// device code still could. A file-local const is not doubtful: only its own file can name it, and
// the compiler has already relied on its value there.
static void find_candidates(Arena *arena, const ProgramSummary *summary, Map *doubtful) {
  const Target *target = summary->target;
  Modules linked = plan_linked_modules(arena, target->plan);
  vec_each(module, &target->modules) {
    Map declared = {0};
    if (module->listing && module->cubin)
      add_const_variables(arena, module->cubin, &module->module->host_read_only, &(Strings){0},
                          &declared);
    vec_each(each, &summary->modules[module_at]) {
      ProgramSymbol *symbol = *each;
      if (!may_be_constant(target, symbol)) continue;
      bool is_declared = map_has(&declared, symbol->listed->name);
      symbol->is_constant = !host_may_set(target, &linked, symbol, is_declared);
      if (symbol->is_constant && !(is_declared && symbol->listed->linkage == PTX_PRIVATE))
        map_add(arena, doubtful, symbol->link_name);
    }
  }
}

// The search of device code for writes to the doubtful variables.
typedef struct WriteSearch {
  Arena *arena;
  const ProgramSummary *summary;
  Ptx ptx;
  Map units; // By a function's module and name: that function parsed alone, or NULL
} WriteSearch;

// Parses one function, with declarations of what it names, and keeps the result. Returns NULL if it
// cannot be parsed.
static const PtxUnit *unit_of(WriteSearch *search, const ProgramSymbol *function) {
  Arena *arena = search->arena;
  const PtxListed *listed = function->listed;
  const char *key = str_format(arena, "%zu %s", function->module, listed->name);
  if (map_has(&search->units, key)) return map_get(&search->units, key);
  Buffer text = {.arena = arena};
  Map declared = {0};
  buffer_add_text(&text, ".version 8.0\n.target sm_90\n.address_size 64\n");
  vec_each(reference, &listed->references) {
    if (reference->to != listed && map_add(arena, &declared, reference->to->name))
      ptx_excerpt_add(&text, reference->to, PTX_EXTERN);
  }
  ptx_excerpt_add(&text, listed, PTX_VISIBLE);
  PtxUnit *unit = ptx_parse(&search->ptx, buffer_span(&text));
  map_put(arena, &search->units, key, unit);
  return unit;
}

// A function in which a variable's address is to be followed. The address comes from the variable's
// `name`, or, if that is NULL, from the parameter at `position`.
typedef struct AddressToFollow {
  const ProgramSymbol *function;
  const char *name;
  size_t position;
} AddressToFollow;

static const PtxSymbol *source_of(const PtxUnit *unit, const AddressToFollow *use) {
  const PtxDeclarations *parameters = &vec_last(&unit->items)->function->parameters;
  if (!use->name)
    return use->position < parameters->count ? parameters->items[use->position]->symbol : NULL;
  vec_each(item, &unit->items) {
    if (item->variable && str_equal(item->variable->symbol->name, use->name))
      return item->variable->symbol;
  }
  return NULL;
}

// Returns true if the user of a variable, or a function that it passes the address to, may store
// through that address or let it escape.
static bool may_write(WriteSearch *search, const ProgramSymbol *user, const char *variable) {
  Arena *arena = search->arena;
  const ProgramSummary *summary = search->summary;
  VEC(AddressToFollow) uses = {0};
  Map seen = {0};
  vec_push(arena, &uses, (AddressToFollow){user, .name = variable});
  for (size_t i = 0; i < uses.count; i++) {
    AddressToFollow use = uses.items[i];
    const PtxUnit *unit =
        use.function->listed->kind == DEVICE_VARIABLE ? NULL : unit_of(search, use.function);
    const PtxSymbol *source = unit ? source_of(unit, &use) : NULL;
    PtxPassings passings = {0};
    if (!source || !only_loads_through(arena, vec_last(&unit->items)->function, source, &passings))
      return true;
    vec_each(passing, &passings) {
      size_t module = use.function->module;
      const PtxListed *named =
          map_get(&summary->target->modules.items[module].listing->names, passing->callee);
      const ProgramSymbol *callee =
          named ? summary->modules[module].items[named->index]->definition : NULL;
      if (!callee || callee->stays_weak) return true;
      if (map_add(arena, &seen, str_format(arena, "%zu %s", passing->position, callee->link_name)))
        vec_push(arena, &uses, (AddressToFollow){callee, .position = passing->position});
    }
  }
  return false;
}

static void search_user(WriteSearch *search, const ProgramSymbol *user, const Map *doubtful) {
  Map searched = {0};
  vec_each(reference, &user->listed->references) {
    ProgramSymbol *variable = summary_named(search->summary, user, reference)->definition;
    if (variable && variable->is_constant && map_has(doubtful, variable->link_name) &&
        map_add(search->arena, &searched, reference->to->name))
      variable->is_constant = !may_write(search, user, reference->to->name);
  }
}

const ProgramSummary *summary_of(Arena *arena, const Target *target) {
  ProgramSummary *summary = summary_of_names(arena, target);
  Arena scratch = {.on_exhausted = arena->on_exhausted};
  WriteSearch search = {&scratch, summary, .ptx = {.arena = &scratch}};
  Map doubtful = {0};
  find_candidates(&scratch, summary, &doubtful);
  vec_each(module, &target->modules)
    vec_each(user, &summary->modules[module_at]) search_user(&search, *user, &doubtful);
  arena_free(&scratch);
  return summary;
}
