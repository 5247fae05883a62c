// Chooses the options of an image's run of link-time optimisation. One run has one set of options,
// so the modules that were compiled with conflicting ones stay out of it.
#include "plan/private.h"

// Modules whose options one run of LTO can honour together.
typedef struct Camp {
  Codegen codegen; // The options that serve them all
  const Module *first;
  size_t size, bound; // How many modules it has
} Camp;

typedef VEC(Camp) Camps;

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
static size_t join_camp(Arena *arena, Camps *camps, const Module *module, const Codegen *codegen) {
  size_t at = 0;
  while (at < camps->count && codegen_conflict(&camps->items[at].codegen, codegen)) at++;
  if (at == camps->count) vec_push(arena, camps, (Camp){.first = module});
  Camp *camp = &camps->items[at];
  camp->codegen = codegen_join(camp->codegen, codegen);
  camp->size++;
  camp->bound +=
      !module->codegen && !module_has(module, CODE_CUBIN) && !module_has(module, CODE_PTX);
  return at;
}

// Returns the index of the group that gets the run of LTO. It is the one with the most modules that
// have nothing but LTO-IR, and then the largest.
static size_t leading_camp(const Camps *camps) {
  size_t lead = 0;
  vec_each(camp, camps) {
    const Camp *best = &camps->items[lead];
    if (camp->bound > best->bound || (camp->bound == best->bound && camp->size > best->size))
      lead = camp_at;
  }
  return lead;
}

static void note_apart(Context *ctx, const Image *image, const size_t *camp_of, const Camps *camps,
                       size_t lead) {
  vec_each(camp, camps) {
    Modules modules = {0};
    vec_each(module, &image->modules) {
      if (camp_of[module_at] == camp_at && camp_at != lead) vec_push(ctx->arena, &modules, *module);
    }
    if (!modules.count) continue;
    const Camp *leader = &camps->items[lead];
    report_fix(ctx,
               report(ctx, SEVERITY_NOTE, "options-differ",
                      "calls between %s and %s are not inlined, since they differ in -%s",
                      modules_text(ctx->arena, &modules), leader->first->name,
                      codegen_conflict(&camp->codegen, &leader->codegen)),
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
  size_t *camp_of = arena_array(arena, size_t, image.modules.count);
  bool *apart = arena_array(arena, bool, image.modules.count);
  Camps camps = {0};
  vec_each(module, &image.modules) {
    camp_of[module_at] = SIZE_MAX;
    if (!would_use_lto(&image, module_at) || module_is_device_runtime(*module)) continue;
    const Codegen *codegen = &codegens[module_at];
    codegens[module_at] = codegen_of_module(arena, *module);
    apart[module_at] = codegen->obstacle || (!was_asked && hides_options(*module, codegen));
    // Bare LTO-IR records no options, so it joins no group and takes the options of the run.
    if (!apart[module_at] && codegen->numerics[NUMERIC_FTZ])
      camp_of[module_at] = join_camp(arena, &camps, *module, codegen);
  }
  size_t lead = leading_camp(&camps);
  for (size_t i = 0; i < image.modules.count; i++)
    apart[i] |= camp_of[i] != SIZE_MAX && camp_of[i] != lead;
  image.apart = apart;
  if (camps.count) image.lto = camps.items[lead].codegen;
  note_apart(ctx, &image, camp_of, &camps, lead);
  Codegen line = codegen_of_ptxas(arena, &options->ptxas);
  if (!line.registers) note_lower_limits(ctx, &image, codegens);
  image.lto = codegen_under(arena, image.lto, &line);
  return image;
}
