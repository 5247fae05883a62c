// Chooses the options of an image's run of link-time optimisation. One run has one set of options,
// so the modules that were compiled with conflicting ones stay out of it.
#include "plan/private.h"

// Modules whose options one run of LTO can honour together.
typedef struct OptionGroup {
  Codegen codegen; // The options that serve them all
  const Module *first;
  size_t size;     // How many modules it has
  size_t only_lto; // How many of those have only LTO-IR: no source, cubin or PTX
} OptionGroup;

typedef VEC(OptionGroup) OptionGroups;

// Whether the module has a cubin that may have been assembled with options that nothing records.
static bool hides_options(const Module *module, const Codegen *codegen) {
  return !codegen->ptxas_known && module_has(module, CODE_CUBIN);
}

const char *lto_obstacle(Arena *arena, const Modules *modules) {
  const Module *first = NULL;
  Codegen common = {0};
  vec_each(each, modules) {
    const Module *module = *each;
    if (!module_has(module, CODE_LTO) || module_is_device_runtime(module)) continue;
    Codegen codegen = codegen_of_module(arena, module);
    if (hides_options(module, &codegen))
      return str_format(arena, "%s does not record its options for ptxas", module->name);
    const char *option = codegen_conflict(&common, &codegen);
    if (first && !option && codegen.registers != common.registers) option = "maxrregcount";
    if (first && option)
      return str_format(arena, "%s and %s differ in -%s", first->name, module->name, option);
    if (!first) first = module;
    common = codegen_join(common, &codegen);
  }
  return NULL;
}

// Adds a module to the first group whose options do not conflict with its own, or to a new one.
// Returns that group's index.
static size_t add_to_group(Arena *arena, OptionGroups *groups, const Module *module,
                           const Codegen *codegen) {
  size_t at = 0;
  while (at < groups->count && codegen_conflict(&groups->items[at].codegen, codegen)) at++;
  if (at == groups->count) vec_push(arena, groups, (OptionGroup){.first = module});
  OptionGroup *group = &groups->items[at];
  group->codegen = codegen_join(group->codegen, codegen);
  group->size++;
  group->only_lto +=
      !module->codegen && !module_has(module, CODE_CUBIN) && !module_has(module, CODE_PTX);
  return at;
}

// Returns the index of the group that gets the run of LTO. It is the one with the most modules that
// have nothing but LTO-IR, and then the largest.
static size_t leading_group(const OptionGroups *groups) {
  size_t lead = 0;
  vec_each(group, groups) {
    const OptionGroup *best = &groups->items[lead];
    if (group->only_lto > best->only_lto ||
        (group->only_lto == best->only_lto && group->size > best->size))
      lead = group_at;
  }
  return lead;
}

static void note_apart(Context *ctx, const Image *image, const size_t *group_of,
                       const OptionGroups *groups, size_t lead) {
  vec_each(group, groups) {
    Modules modules = {0};
    vec_each(module, &image->modules) {
      if (group_of[module_at] == group_at && group_at != lead)
        vec_push(ctx->arena, &modules, *module);
    }
    if (!modules.count) continue;
    const OptionGroup *leader = &groups->items[lead];
    report_fix(ctx,
               report(ctx, SEVERITY_NOTE, "options-differ",
                      "calls between %s and %s are not inlined, since they differ in -%s",
                      modules_text(ctx->arena, &modules), leader->first->name,
                      codegen_conflict(&group->codegen, &leader->codegen)),
               "compile them with the same options");
  }
}

// Gives a note for the modules that the run of LTO holds to another module's register limit.
static void note_lower_limits(Context *ctx, const Image *image, const Codegen *codegens) {
  Modules held = {0};
  vec_each(module, &image->modules) {
    const Codegen *own = &codegens[module_at];
    if (!image->apart[module_at] && own->numerics[NUMERIC_FTZ] &&
        own->registers != image->lto.registers)
      vec_push(ctx->arena, &held, *module);
  }
  if (held.count)
    report(ctx, SEVERITY_NOTE, "options-differ",
           "%s gets another module's -maxrregcount=%u, since one run of LTO has one limit",
           modules_text(ctx->arena, &held), image->lto.registers);
}

static bool would_use_lto(const Image *image, size_t index) {
  vec_each(arch, &image->arches) {
    if (image_uses_lto(image, index, *arch)) return true;
  }
  return false;
}

Image with_lto_options(Context *ctx, const PlanRequest *request, Image image) {
  Arena *arena = ctx->arena;
  const LinkOptions *options = image.options;
  bool was_asked = (options->lto && !request->for_one_gpu) ||
                   str_equal(options->strategy, strategy_name(STRATEGY_LTO));
  Codegen *codegens = arena_array(arena, Codegen, image.modules.count);
  size_t *group_of = arena_array(arena, size_t, image.modules.count);
  bool *apart = arena_array(arena, bool, image.modules.count);
  OptionGroups groups = {0};
  vec_each(module, &image.modules) {
    group_of[module_at] = SIZE_MAX;
    if (!would_use_lto(&image, module_at) || module_is_device_runtime(*module)) continue;
    const Codegen *codegen = &codegens[module_at];
    codegens[module_at] = codegen_of_module(arena, *module);
    apart[module_at] = codegen->obstacle || (!was_asked && hides_options(*module, codegen));
    // Bare LTO-IR records no options, so it joins no group and takes the options of the run.
    if (!apart[module_at] && codegen->numerics[NUMERIC_FTZ])
      group_of[module_at] = add_to_group(arena, &groups, *module, codegen);
  }
  size_t lead = leading_group(&groups);
  for (size_t i = 0; i < image.modules.count; i++)
    apart[i] |= group_of[i] != SIZE_MAX && group_of[i] != lead;
  image.apart = apart;
  if (groups.count) image.lto = groups.items[lead].codegen;
  note_apart(ctx, &image, group_of, &groups, lead);
  Codegen line = codegen_of_ptxas(arena, &options->ptxas);
  if (!line.registers) note_lower_limits(ctx, &image, codegens);
  image.lto = codegen_under(arena, image.lto, &line);
  return image;
}
