#include "plan/split.h"

#include "plan/graph.h"

bool split_needs_symbols(const Plan *plan) {
  if (!plan->optimize) return false;
  size_t count = 0, with_lto = 0, with_cubin = 0;
  vec_each(module, &plan->modules) {
    if (module_is_device_runtime(*module)) continue;
    count++;
    with_lto += module_has(*module, CODE_LTO);
    with_cubin += module_has(*module, CODE_CUBIN);
  }
  return with_lto < count && with_lto + with_cubin > 0;
}

// A symbol that is defined twice must be seen by one link, to be reported.
static void join_rivals(const Graph *graph, Groups groups) {
  vec_each(each, &graph->nodes) {
    const Node *node = *each;
    if (node->rival &&
        (node->symbol->binding != STB_WEAK || node->rival->symbol->binding != STB_WEAK))
      groups_join(groups, node->module_index, node->rival->module_index);
  }
}

// An address may be compared with another module's, or a kernel be launched by it on the device.
static void join_address_takers(const Graph *graph, Groups groups) {
  const Node *first = NULL;
  vec_each(each, &graph->nodes) {
    const Node *node = *each;
    if (!node->module || !(node->symbol->address_taken || module_is_device_runtime(node->module)))
      continue;
    if (!first) first = node;
    groups_join(groups, first->module_index, node->module_index);
  }
}

// The graph shows one architecture. Once nvlink has missed a symbol, it is known to be incomplete.
static Groups find_groups(Arena *arena, const Plan *plan, const Modules *modules) {
  Graph graph = graph_build(arena, modules);
  Groups groups = graph_groups(&graph);
  join_rivals(&graph, groups);
  join_address_takers(&graph, groups);
  for (size_t i = 0; plan->wanted.count && i < modules->count; i++) groups_join(groups, 0, i);
  return groups;
}

// Each image costs time to link and to load, so those that stay plain for one reason are rejoined.
static void add_image(Arena *arena, Plan *plan, const Image *image) {
  for (size_t i = 0; image->strategy == STRATEGY_PLAIN && i < plan->images.count; i++) {
    Image *known = &plan->images.items[i];
    if (known->strategy != STRATEGY_PLAIN || !str_equal(known->reason, image->reason)) continue;
    vec_each(module, &image->modules) vec_push(arena, &known->modules, *module);
    return;
  }
  vec_push(arena, &plan->images, *image);
}

void plan_split(Context *ctx, Plan *plan, const Image *whole) {
  Groups groups = find_groups(ctx->arena, plan, &whole->modules);
  Image *images = arena_array(ctx->arena, Image, whole->modules.count);
  vec_each(module, &whole->modules) {
    Image *image = &images[groups_find(groups, module_at)];
    vec_push(ctx->arena, &image->modules, *module);
  }
  for (Image *image = images; image < images + whole->modules.count; image++) {
    if (!image->modules.count) continue;
    image->arches = whole->arches;
    choose_optimized_strategy(ctx, plan, image);
    add_image(ctx->arena, plan, image);
  }
}
