#include "plan/plan.h"

bool image_uses_lto(const Image *image, size_t index, Arch arch) {
  const Module *module = image->modules.items[index];
  return module_entry(module, CODE_LTO, arch) && !(image->apart && image->apart[index]) &&
         (image->strategy == STRATEGY_LTO || !module_entry(module, CODE_CUBIN, arch));
}

// PTX keeps a module's options, so it comes before LTO-IR for a module that is kept apart.
const FatbinEntry *image_entry(const Image *image, size_t index, Arch arch) {
  const Module *module = image->modules.items[index];
  const FatbinEntry *cubin = module_entry(module, CODE_CUBIN, arch);
  const FatbinEntry *lto = module_entry(module, CODE_LTO, arch);
  const FatbinEntry *ptx = module_entry(module, CODE_PTX, arch);
  if (image_uses_lto(image, index, arch)) return lto;
  if (cubin) return cubin;
  return ptx ? ptx : lto;
}

size_t plan_image_of(const Plan *plan, const Module *module) {
  for (size_t i = 0; i + 1 < plan->images.count; i++) {
    vec_each(held, &plan->images.items[i].modules) {
      if (*held == module) return i;
    }
  }
  return plan->images.count ? plan->images.count - 1 : 0;
}

Modules plan_linked_modules(Arena *arena, const Plan *plan) {
  Modules modules = {0};
  vec_each(image, &plan->images) modules_extend(arena, &modules, &image->modules);
  return modules;
}

bool plan_needs_registration(const Plan *plan) { return plan->images.count || plan->missing.count; }

const char *strategy_name(Strategy strategy) {
  static const char *const names[] = {
      [STRATEGY_PLAIN] = "plain", [STRATEGY_LTO] = "lto", [STRATEGY_PTX] = "ptx"};
  return names[strategy];
}
