// Which way -O links an image. The PTX path may still find that it has nothing to gain.
#include "plan/split.h"

const char *ptx_path_obstacle(Arena *arena, const Module *module, Arch arch) {
  if (module_is_debug(module)) return "was compiled with -G";
  // Their kernels are tuned to the calling convention of the code that is linked with them.
  if (module_is_device_runtime(module) ||
      span_contains(span_of_text(module->name), "libcufft_static"))
    return "is NVIDIA's own";
  const FatbinEntry *ptx = module_entry(module, CODE_PTX, arch);
  const FatbinEntry *cubin = module_entry(module, CODE_CUBIN, arch);
  // PTX for an older architecture was compiled with another __CUDA_ARCH__, so may be other code.
  if (!ptx || (cubin && (ptx->arch.number < cubin->arch.number ||
                         (cubin->arch.suffix && !ptx->arch.suffix))))
    return arch_name(arena, "has no PTX for sm_", arch);
  return NULL;
}

// What the modules of an image are like, the device runtime apart.
typedef struct Survey {
  bool any_lto, all_lto;
  bool needs_lto; // A module has nothing else
  bool any_ptx;   // The PTX path can take a module
  bool makes_calls;
  const char *obstacle; // To the PTX path, in the first module that has one
} Survey;

static bool makes_calls(const Module *module) {
  if (!module->cubin) return true;
  vec_each(symbol, &module->cubin->symbols) {
    if ((*symbol)->calls_indirectly) return true;
    vec_each(used, &(*symbol)->uses) {
      if ((*used)->kind == DEVICE_FUNCTION && !device_symbol_is_builtin((*used)->name)) return true;
    }
  }
  return false;
}

static Survey survey_of(Arena *arena, const Image *image) {
  Survey survey = {.all_lto = true};
  vec_each(module, &image->modules) {
    if (module_is_device_runtime(*module)) continue;
    bool has_lto = module_has(*module, CODE_LTO) && !module_is_debug(*module);
    survey.any_lto |= has_lto;
    survey.all_lto &= has_lto;
    survey.makes_calls |= makes_calls(*module);
    vec_each(arch, &image->arches) {
      const char *obstacle = ptx_path_obstacle(arena, *module, *arch);
      survey.any_ptx |= !obstacle;
      survey.needs_lto |= has_lto && obstacle && !module_entry(*module, CODE_CUBIN, *arch);
      if (obstacle && !survey.obstacle)
        survey.obstacle = str_format(arena, "%s %s", (*module)->name, obstacle);
    }
  }
  return survey;
}

static bool ptx_calls_indirectly(Context *ctx, const Module *module, Arch arch) {
  const FatbinEntry *entry = module_entry(module, CODE_PTX, arch);
  Span text;
  return entry && fatbin_unpack(ctx, ctx->arena, module->name, entry, &text) &&
         span_contains(text, ".callprototype");
}

static bool calls_indirectly(Context *ctx, const Image *image) {
  vec_each(module, &image->modules) {
    const Cubin *cubin = (*module)->cubin;
    if (module_is_device_runtime(*module)) continue;
    if (!cubin && ptx_calls_indirectly(ctx, *module, *vec_last(&image->arches))) return true;
    for (size_t i = 0; cubin && i < cubin->symbols.count; i++)
      if (cubin->symbols.items[i]->calls_indirectly) return true;
  }
  return false;
}

static void choose(Image *image, Strategy strategy, const char *reason) {
  image->strategy = strategy;
  image->reason = reason;
}

static void choose_freely(Context *ctx, const Survey *survey, Image *image) {
  if (survey->needs_lto)
    choose(image, STRATEGY_LTO,
           survey->all_lto ? "its modules carry LTO-IR" : "a module has only LTO-IR");
  else if (!survey->makes_calls)
    choose(image, STRATEGY_PLAIN,
           "no call is left in its machine code, so there is nothing to gain");
  else if (survey->any_lto && survey->all_lto && !calls_indirectly(ctx, image))
    choose(image, STRATEGY_LTO, "its modules carry LTO-IR");
  else if (survey->any_ptx)
    choose(image, STRATEGY_PTX, "its modules carry PTX");
  else if (survey->any_lto && calls_indirectly(ctx, image))
    choose(image, STRATEGY_PLAIN, INDIRECT_CALLS_REASON);
  else if (survey->any_lto)
    choose(image, STRATEGY_LTO, "some of its modules carry LTO-IR");
  else
    choose(image, STRATEGY_PLAIN, survey->obstacle);
}

void choose_optimized_strategy(Context *ctx, const Plan *plan, Image *image) {
  Survey survey = survey_of(ctx->arena, image);
  Strategy strategy = STRATEGY_PLAIN;
  while (strategy <= STRATEGY_PTX && !str_equal(plan->forced, strategy_name(strategy))) strategy++;
  if (strategy > STRATEGY_PTX) {
    choose_freely(ctx, &survey, image);
    return;
  }
  const char *obstacle = NULL;
  if (strategy == STRATEGY_LTO && !survey.any_lto) obstacle = "no module has LTO-IR";
  if (strategy == STRATEGY_PTX && !survey.any_ptx) obstacle = survey.obstacle;
  choose(image, obstacle ? STRATEGY_PLAIN : strategy,
         obstacle ? obstacle : "--strategy asked for it");
  if (obstacle)
    vec_push(ctx->arena, &image->setbacks,
             str_format(ctx->arena, "--strategy %s cannot be used: %s", plan->forced, obstacle));
}
