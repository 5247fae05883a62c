// Chooses an image's strategy: a plain link of its machine code, NVIDIA's LTO, or the PTX path
// through cuweld's optimiser. The image also gets the reason in words, which `explain` prints.
#include "plan/private.h"

bool is_nvidias_own(const Module *module) {
  return module_is_device_runtime(module) ||
         str_listed(path_base(module->name), "libcufft_static.a(* libcufft_static_nocallback.a(*");
}

const char *ptx_path_obstacle(Arena *arena, const Module *module, Arch arch) {
  if (module_is_debug(module)) return "was compiled with -G";
  // NVIDIA's kernels are tuned to the calling convention of the code that is linked with them.
  if (is_nvidias_own(module)) return "is NVIDIA's own";
  const FatbinEntry *ptx = module_ptx_to_optimize(module, arch);
  const FatbinEntry *cubin = module_entry(module, CODE_CUBIN, arch);
  // PTX for an older architecture was compiled with another __CUDA_ARCH__, so it may be other code
  // than the cubin.
  if (!ptx || (cubin && (ptx->arch.number < cubin->arch.number ||
                         (cubin->arch.suffix && !ptx->arch.suffix))))
    return arch_name(arena, "has no PTX for sm_", arch);
  return NULL;
}

bool takes_ptx_path(Arena *arena, const Image *image, size_t index, Arch arch) {
  return !(image->strategy == STRATEGY_LTO && image_uses_lto(image, index, arch)) &&
         !ptx_path_obstacle(arena, image->modules.items[index], arch);
}

bool uses_whole_program_instruction(Span ptx) {
  return span_contains(ptx, "setmaxnreg.") || span_contains(ptx, "wgmma.mma_async");
}

// Both instructions exist only for an architecture with a suffix, so no other PTX has to be
// unpacked.
bool is_hurt_by_relocation(Context *ctx, const Module *module, Arch arch) {
  const FatbinEntry *entry = module_ptx_to_optimize(module, arch);
  if (!entry || !entry->arch.suffix) return false;
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  Span text;
  bool is_hurt = fatbin_unpack(&quiet, &scratch, module->name, entry, &text) &&
                 uses_whole_program_instruction(text);
  arena_free(&scratch);
  return is_hurt;
}

bool is_library_function(const char *name) {
  return str_listed(name, "__internal_* __cuda_*") || device_symbol_is_builtin(name);
}

bool is_users_kernel(const DeviceSymbol *symbol) {
  return symbol->kind == DEVICE_KERNEL && symbol->defined &&
         !str_ends(symbol->name, "11EmptyKernelIvEEvv");
}

// In relocatable code each call follows the full calling convention, even a call of ptxas's own
// division. The addresses of shared and constant data are not known either, so ptxas cannot compute
// with them.
bool function_pays_for_relocation(const DeviceSymbol *function) {
  vec_each(used, &function->uses) {
    if ((*used)->kind == DEVICE_VARIABLE ? (*used)->space != SPACE_GLOBAL
                                         : !device_symbol_is_builtin((*used)->name))
      return true;
  }
  return function->calls_indirectly;
}

bool pays_for_relocation(const Cubin *cubin) {
  for (size_t i = 0; cubin && i < cubin->symbols.count; i++) {
    const DeviceSymbol *symbol = cubin->symbols.items[i];
    if (symbol->kind != DEVICE_VARIABLE && function_pays_for_relocation(symbol)) return true;
  }
  return !cubin;
}

bool is_forced_to_ptx(const Image *image) {
  return str_equal(image->options->strategy, strategy_name(STRATEGY_PTX));
}

// The facts about an image's modules that decide its strategy. The device runtime does not count.
typedef struct StrategyFacts {
  // Whether some or all of the modules have LTO-IR, and were not compiled with -G.
  bool any_lto, all_lto;
  bool needs_lto; // Some module has no usable code but LTO-IR
  bool any_ptx;   // The PTX path can take some module
  bool all_both;  // It can take every module, and each has machine code to compare the result with
  bool makes_calls;
  bool calls_users_code; // Some call is to the user's code, and not to the maths library
  bool is_hurt;          // The PTX path can take a module whose code would differ without -dc
  const char *obstacle;  // The first reason that the PTX path cannot take a module, or NULL
} StrategyFacts;

// Whether the module makes an indirect call, or calls a function for which `is_passed_over` is
// false. It is true if the module's symbols are unknown.
static bool makes_calls(const Module *module, bool (*is_passed_over)(const char *name)) {
  if (!module->cubin) return true;
  vec_each(symbol, &module->cubin->symbols) {
    if ((*symbol)->calls_indirectly) return true;
    vec_each(used, &(*symbol)->uses) {
      if ((*used)->kind == DEVICE_FUNCTION && !is_passed_over((*used)->name)) return true;
    }
  }
  return false;
}

static StrategyFacts facts_of(Context *ctx, const Image *image) {
  Arena *arena = ctx->arena;
  StrategyFacts facts = {.all_lto = true, .all_both = true};
  vec_each(module, &image->modules) {
    if (module_is_device_runtime(*module)) continue;
    bool has_lto = module_has(*module, CODE_LTO) && !module_is_debug(*module);
    facts.any_lto |= has_lto;
    facts.all_lto &= has_lto;
    facts.makes_calls |= makes_calls(*module, device_symbol_is_builtin);
    facts.calls_users_code |= makes_calls(*module, is_library_function);
    vec_each(arch, &image->arches) {
      if (!module_serves(*module, *arch)) continue;
      const char *obstacle = ptx_path_obstacle(arena, *module, *arch);
      facts.any_ptx |= !obstacle;
      facts.all_both &= !obstacle && module_entry(*module, CODE_CUBIN, *arch);
      facts.is_hurt = facts.is_hurt || (!obstacle && (pays_for_relocation((*module)->cubin) ||
                                                      is_hurt_by_relocation(ctx, *module, *arch)));
      facts.needs_lto |= has_lto && obstacle && !module_entry(*module, CODE_CUBIN, *arch);
      if (obstacle && !facts.obstacle)
        facts.obstacle = str_format(arena, "%s %s", (*module)->name, obstacle);
    }
  }
  return facts;
}

// Returns the symbols of a module's machine code, or else those of its PTX for `arch`.
static DeviceSymbols symbols_of(Context *ctx, const Module *module, Arch arch) {
  const FatbinEntry *entry = module->cubin ? NULL : module_entry(module, CODE_PTX, arch);
  PtxOutline outline = {0};
  Span text;
  if (entry && fatbin_unpack(ctx, ctx->arena, module->name, entry, &text))
    ptx_outline_read(ctx->arena, text, &outline);
  return module->cubin ? module->cubin->symbols : outline.symbols;
}

static Arch newest_served(const Image *image, const Module *module) {
  size_t at = image->arches.count - 1;
  while (at && !module_serves(module, image->arches.items[at])) at--;
  return image->arches.items[at];
}

static bool calls_indirectly(Context *ctx, const Image *image) {
  vec_each(module, &image->modules) {
    if (module_is_device_runtime(*module)) continue;
    DeviceSymbols symbols = symbols_of(ctx, *module, newest_served(image, *module));
    vec_each(symbol, &symbols) {
      if ((*symbol)->calls_indirectly) return true;
    }
  }
  return false;
}

static Image with_strategy(Image image, Strategy strategy, const char *reason) {
  image.strategy = strategy;
  image.reason = reason;
  image.strategy_cause = STRATEGY_CAUSE_ITS_OWN;
  return image;
}

static Image left_plain(Image image, StrategyCause strategy_cause, const char *reason) {
  image = with_strategy(image, STRATEGY_PLAIN, reason);
  image.strategy_cause = strategy_cause;
  return image;
}

Image with_plain_strategy(Arena *arena, Image image) {
  vec_each(module, &image.modules) {
    if (image.options->lto && module_has(*module, CODE_LTO))
      return with_strategy(image, STRATEGY_LTO, "link-time optimisation was asked for");
    if (module_has(*module, CODE_LTO) && !module_has(*module, CODE_CUBIN))
      return with_strategy(image, STRATEGY_LTO,
                           str_format(arena, "%s has LTO-IR and no machine code", (*module)->name));
  }
  return left_plain(image, STRATEGY_CAUSE_ASKED, "its modules are linked as they were compiled");
}

// Chooses the strategy where --strategy has named none. The PTX path is preferred if it can take
// every module and each has machine code. Otherwise LTO is, if every module has LTO-IR and nothing
// speaks against it.
static Image choose_freely(Context *ctx, const StrategyFacts *facts, Image image) {
  if (facts->needs_lto)
    return with_strategy(image, STRATEGY_LTO,
                         facts->all_lto ? "its modules carry LTO-IR" : "a module has only LTO-IR");
  if (!facts->makes_calls && !facts->is_hurt)
    return left_plain(image, STRATEGY_CAUSE_NO_CALLS,
                      "no call is left in its machine code, so there is nothing to gain");
  const char *no_lto = facts->any_lto ? lto_obstacle(ctx->arena, &image.modules) : facts->obstacle;
  StrategyCause strategy_cause = STRATEGY_CAUSE_ITS_OWN;
  if (facts->any_lto && !no_lto && calls_indirectly(ctx, &image)) {
    no_lto = INDIRECT_CALLS_REASON;
    strategy_cause = STRATEGY_CAUSE_INDIRECT_CALLS;
  }
  Image under_lto = with_strategy(image, STRATEGY_LTO, NULL);
  if (facts->any_lto && !no_lto && misleads_cub(ctx, &under_lto)) {
    no_lto = "LTO would change the virtual architecture by which CUB chooses kernels";
    strategy_cause = STRATEGY_CAUSE_CUB;
  }
  if (facts->any_lto && facts->all_lto && !facts->all_both && !no_lto && facts->makes_calls)
    return with_strategy(image, STRATEGY_LTO, "its modules carry LTO-IR");
  if (facts->any_ptx) {
    image = with_strategy(image, STRATEGY_PTX, "its modules carry PTX");
    if (!facts->calls_users_code) image.strategy_cause = STRATEGY_CAUSE_ONLY_MATHS;
    return image;
  }
  return no_lto ? left_plain(image, strategy_cause, no_lto)
                : with_strategy(image, STRATEGY_LTO, "some of its modules carry LTO-IR");
}

Image with_optimized_strategy(Context *ctx, Image image) {
  const char *forced = image.options->strategy;
  StrategyFacts facts = facts_of(ctx, &image);
  Strategy strategy = STRATEGY_PLAIN;
  while (strategy <= STRATEGY_PTX && !str_equal(forced, strategy_name(strategy))) strategy++;
  if (strategy > STRATEGY_PTX) return choose_freely(ctx, &facts, image);
  const char *obstacle = NULL;
  if (strategy == STRATEGY_LTO && !facts.any_lto) obstacle = "no module has LTO-IR";
  if (strategy == STRATEGY_PTX && !facts.any_ptx) obstacle = facts.obstacle;
  if (strategy == STRATEGY_PLAIN)
    return left_plain(image, STRATEGY_CAUSE_ASKED, "--strategy asked for it");
  if (!obstacle) return with_strategy(image, strategy, "--strategy asked for it");
  vec_push(ctx->arena, &image.setbacks,
           str_format(ctx->arena, "--strategy %s cannot be used: %s", forced, obstacle));
  return left_plain(image,
                    strategy == STRATEGY_LTO ? STRATEGY_CAUSE_NO_LTO_IR : STRATEGY_CAUSE_ITS_OWN,
                    obstacle);
}
