#include "plan/inherit.h"

#include "options/recorded.h"
#include "plan/arches.h"
#include "plan/cub.h"
#include "plan/faults.h"

static bool covers(const Heritage *heritage, const Module *module) {
  return module->id && map_has(&heritage->ids, module->id);
}

static bool is_built_for(const Module *module, Arch arch) {
  vec_each(entry, &module->fatbin.entries) {
    if (entry->arch.number == arch.number) return true;
  }
  return !module_has(module, CODE_CUBIN) && !module_has(module, CODE_LTO);
}

static void warn_of_unserved(Context *ctx, const Modules *modules, Arch arch) {
  Modules lacking = {0};
  vec_each(module, modules) {
    if (!module_serves(*module, arch)) vec_push(ctx->arena, &lacking, *module);
  }
  Diagnostic *warning =
      report(ctx, SEVERITY_WARNING, "architecture-dropped",
             "nvcc's line asks for %s, which is left out", arch_name(ctx->arena, "sm_", arch));
  if (lacking.count)
    report_detail(ctx, warning, "there is no code for it in %s",
                  modules_text(ctx->arena, &lacking));
}

// The old links' architectures that the modules serve. If the modules have since been compiled for
// others, those count too.
static Arches inherited_arches(Context *ctx, const PlanRequest *request, const Modules *modules,
                               const Arches *old, bool is_wish) {
  Arches arches = {0};
  bool is_current = false;
  vec_each(arch, old) {
    Arches served = arches_served(ctx->arena, request, modules, &(Arches){arch, 1, 1});
    if (served.count) arches_add(ctx->arena, &arches, served.items[0]);
    if (!served.count && is_wish) warn_of_unserved(ctx, modules, *arch);
    vec_each(module, modules)
      is_current |= served.count && !module_is_device_runtime(*module) &&
                    (is_wish || is_built_for(*module, *arch));
  }
  if (is_current) return arches;
  Arches own = choose_arches(ctx, request, modules);
  vec_each(arch, &own) arches_add(ctx->arena, &arches, *arch);
  return arches;
}

// A list of what to keep was written for the old link's modules alone.
static LinkOptions without_lists(Arena *arena, LinkOptions options) {
  Strings kept = {0};
  vec_each(word, &options.nvlink) {
    if (!str_listed(*word, "-kernels-used=* -variables-used=*")) vec_push(arena, &kept, *word);
  }
  options.nvlink = kept;
  return options;
}

static Image image_of(Context *ctx, const PlanRequest *request, Modules modules) {
  Arena *arena = ctx->arena;
  LinkOptions options = *request->options;
  Arches old = {0};
  bool is_wish = true;
  vec_each(heritage, &request->heritages) {
    size_t covered = 0;
    vec_each(module, &modules) covered += covers(heritage, *module);
    if (!covered) continue;
    LinkOptions older =
        covered == modules.count ? heritage->options : without_lists(arena, heritage->options);
    is_wish &= heritage->is_wish;
    options = options_inherit(arena, options, &older);
    vec_each(arch, &older.arches) arches_add(arena, &old, *arch);
  }
  return (Image){modules, .options = arena_copy(arena, &options, sizeof options),
                 .arches = old.count && !options.arches.count
                               ? inherited_arches(ctx, request, &modules, &old, is_wish)
                               : choose_arches(ctx, request, &modules)};
}

// Each old link's modules stay together, and so do those that none covered.
static void join_by_heritage(const PlanRequest *request, const Modules *modules, Groups groups,
                             Arena *arena) {
  size_t count = request->heritages.count, *firsts = arena_array(arena, size_t, count + 1);
  vec_each(module, modules) {
    bool is_covered = false;
    for (size_t i = 0; i <= count; i++) {
      if (i < count ? !covers(&request->heritages.items[i], *module) : is_covered) continue;
      is_covered = true;
      if (!firsts[i]) firsts[i] = module_at + 1;
      groups_join(groups, firsts[i] - 1, module_at);
    }
  }
}

static Images images_of(Context *ctx, const PlanRequest *request, const Graph *graph,
                        bool by_addresses) {
  Groups groups = graph_groups(graph, by_addresses);
  join_by_heritage(request, &graph->modules, groups, ctx->arena);
  for (size_t i = 0; request->wanted.count && i < graph->modules.count; i++)
    groups_join(groups, 0, i);
  Images images = {0};
  Parts parts = groups_parts(graph, groups);
  vec_each(part, &parts) vec_push(ctx->arena, &images, image_of(ctx, request, *part));
  return images;
}

static bool can_hold(Context *ctx, const Images *images) {
  vec_each(image, images) {
    Graph graph = graph_build(ctx->arena, &image->modules);
    if (!image->arches.count || misleads_cub(ctx, image) || !report_constant_overflow(ctx, &graph))
      return false;
  }
  return true;
}

Images images_by_heritage(Context *ctx, const PlanRequest *request, const Modules *modules) {
  Images images = {0};
  bool is_one = !request->heritages.count;
  if (request->heritages.count == 1) {
    is_one = true;
    vec_each(module, modules) is_one &= covers(request->heritages.items, *module);
  }
  if (is_one) {
    vec_push(ctx->arena, &images, image_of(ctx, request, *modules));
    return images;
  }
  // No symbol shows whether function addresses really pass between old links. So they are joined if
  // that can be done, and are otherwise left as they were.
  Graph graph = graph_build(ctx->arena, modules);
  Images joined = images_of(context_aside(ctx), request, &graph, true);
  images = images_of(context_aside(ctx), request, &graph, false);
  bool stays_apart = images.count > joined.count && !can_hold(context_aside(ctx), &joined);
  if (stays_apart) warn_of_addresses_apart(ctx, &vec_last(&images)->modules);
  return images_of(ctx, request, &graph, !stays_apart);
}
