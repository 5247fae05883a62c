// Splits an image into several, where its modules do not depend on each other. -O does that so that
// each image gets the strategy that suits it. Any link does it to keep older code away from CUB
// (see cub.c).
#include "plan/private.h"

enum { CONSTANT_BANK = 64 << 10 };

bool split_needs_symbols(const PlanRequest *request) {
  if (!options_optimize(request->options) || request->options->product != PRODUCT_OBJECT)
    return false;
  size_t count = 0, with_lto = 0, with_cubin = 0;
  vec_each(module, &request->modules) {
    if (module_is_device_runtime(*module)) continue;
    count++;
    with_lto += module_has(*module, CODE_LTO);
    with_cubin += module_has(*module, CODE_CUBIN);
  }
  return with_lto < count && with_lto + with_cubin > 0;
}

// Joins the modules that define the same name, unless both definitions are weak. One link must see
// both, so that it can report a duplicate or prefer the strong one.
static void join_redefinitions(const SymbolGraph *graph, ModuleGroups groups) {
  vec_each(each, &graph->nodes) {
    const SymbolNode *node = *each;
    if (node->next_definition &&
        (node->symbol->binding != STB_WEAK || node->next_definition->symbol->binding != STB_WEAK))
      groups_join(groups, node->module_index, node->next_definition->module_index);
  }
}

static bool names_private_state(const DeviceSymbol *function) {
  vec_each(used, &function->uses) {
    if ((*used)->binding == STB_LOCAL && symbol_is_state(*used)) return true;
  }
  return false;
}

// Joins the modules that define the same weak function, if it is in use and its definitions differ
// or name file-local state. One link gives all callers the same definition, so a split would change
// what the program does.
static void join_differing_functions(const SymbolGraph *graph, ModuleGroups groups) {
  vec_each(each, &graph->nodes) {
    const SymbolNode *first = *each;
    if (!first->next_definition || map_get(&graph->definitions, first->name) != first ||
        first->symbol->kind == DEVICE_VARIABLE || is_library_function(first->name))
      continue;
    Span code = device_symbol_bytes(first->module->cubin, first->symbol);
    bool differs = false, is_used = is_users_kernel(first->symbol) || first->is_read;
    for (const SymbolNode *node = first; is_used && node; node = node->next_definition)
      differs |= names_private_state(node->symbol) ||
                 !span_equal(code, device_symbol_bytes(node->module->cubin, node->symbol));
    for (const SymbolNode *node = first; differs && node; node = node->next_definition)
      groups_join(groups, first->module_index, node->module_index);
  }
}

// Joins all the modules with a symbol whose address is taken, and the device runtime. An address
// may be compared with another module's, or be used to launch a kernel from the device.
static void join_address_takers(const SymbolGraph *graph, ModuleGroups groups) {
  const SymbolNode *first = NULL;
  vec_each(each, &graph->nodes) {
    const SymbolNode *node = *each;
    if (!node->module || !(node->symbol->address_taken || module_is_device_runtime(node->module)))
      continue;
    if (!first) first = node;
    groups_join(groups, first->module_index, node->module_index);
  }
}

// Returns the smallest groups of modules that can each be an image. There is only one group if a
// module's symbols are unknown, or if nvlink has named a symbol that the graph lacks: the graph
// shows one architecture, and another may have more calls. There is also only one unless the
// product is an object, since nothing else can hold several images. `has_older` says that the split
// has to take older code away from CUB.
static ModuleLists find_independent_groups(Arena *arena, const PlanRequest *request,
                                           const Modules *modules, bool has_older) {
  SymbolGraph graph = graph_build(arena, modules);
  graph.is_one_image = true; // A split must not separate what the whole image would have shared
  ModuleGroups groups = graph_groups(&graph);
  join_redefinitions(&graph, groups);
  join_address_takers(&graph, groups);
  // Keeping older code away from CUB matters more than giving all callers the same weak function.
  if (!has_older) join_differing_functions(&graph, groups);
  bool stays_whole = request->wanted.count || request->options->product != PRODUCT_OBJECT;
  vec_each(module, modules) stays_whole |= !(*module)->cubin;
  for (size_t i = 0; stays_whole && i < modules->count; i++) groups_join(groups, 0, i);
  return groups_modules(&graph, groups);
}

// Returns an upper bound on the modules' constant data. Every definition of a weak variable counts,
// since nvlink keeps room for them all.
static uint64_t constant_bytes(const Modules *modules) {
  uint64_t total = 0;
  vec_each(module, modules) {
    const ElfSection *bank =
        (*module)->cubin ? elf_section(&(*module)->cubin->elf, ".nv.constant3") : NULL;
    if (bank) total += bank->header.sh_size + bank->header.sh_addralign;
  }
  return total;
}

// Returns the architectures of `whole` that a group of its modules has code for. A group with none
// has nothing that can be launched, and goes into the first image.
static Arches arches_of_group(Arena *arena, const Image *whole, const Modules *group) {
  Arches arches = {0};
  vec_each(arch, &whole->arches)
    vec_each(module, group) {
      if (!module_is_device_runtime(*module) && module_serves(*module, *arch))
        arches_add(arena, &arches, *arch);
    }
  return arches;
}

// Whether two images have the same architectures, and the same strategy for the same reason.
static bool are_alike(const Image *a, const Image *b) {
  bool same_arches = a->arches.count == b->arches.count;
  vec_each(arch, &a->arches) same_arches &= arches_contain(&b->arches, *arch);
  return same_arches && a->strategy_cause != STRATEGY_CAUSE_ITS_OWN &&
         a->strategy_cause == b->strategy_cause;
}

Images split_image(Context *ctx, const PlanRequest *request, const Image *whole) {
  Arena *arena = ctx->arena;
  Images images = {0};
  bool optimizes = whole->arches.count && options_optimize(whole->options);
  Image plain = with_plain_strategy(arena, *whole);
  bool has_older = misleads_cub(ctx, &plain);
  if (!optimizes && !has_older) {
    vec_push(arena, &images, plain);
    return images;
  }
  // Each image costs time to link and to load, so groups that are alike are merged again, as far as
  // their constant data fits.
  ModuleLists independent = find_independent_groups(arena, request, &whole->modules, has_older);
  // Each image's bytes of constant data.
  uint64_t *banks = arena_array(arena, uint64_t, independent.count);
  Strings virtuals = {0}; // Each image's virtual architectures
  Modules idle = {0};     // The modules that have no architecture
  vec_each(group, &independent) {
    Image image = {*group, arches_of_group(arena, whole, group), .options = whole->options};
    if (!image.arches.count) {
      modules_extend(arena, &idle, group);
      continue;
    }
    image = optimizes ? with_optimized_strategy(ctx, image) : with_plain_strategy(arena, image);
    const char *virtual = has_older ? image_virtual_arches(ctx, &image) : "";
    uint64_t constants = constant_bytes(group);
    size_t at = 0;
    while (at < images.count &&
           (!are_alike(&images.items[at], &image) || !str_equal(virtuals.items[at], virtual) ||
            banks[at] + constants > CONSTANT_BANK))
      at++;
    banks[at] += constants;
    if (at < images.count) {
      modules_extend(arena, &images.items[at].modules, group);
    } else {
      vec_push(arena, &virtuals, virtual);
      vec_push(arena, &images, image);
    }
  }
  if (images.count)
    modules_extend(arena, &images.items[0].modules, &idle);
  else
    vec_push(arena, &images, plain);
  return images;
}
