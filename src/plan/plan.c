#include "plan/plan.h"

#include "plan/arches.h"
#include "plan/share.h"
#include "plan/split.h"

enum { NAMES_SHOWN = 4 };

const FatbinEntry *image_entry(const Image *image, const Module *module, Arch arch) {
  const FatbinEntry *cubin = module_entry(module, CODE_CUBIN, arch);
  const FatbinEntry *lto = module_entry(module, CODE_LTO, arch);
  if (lto && (!cubin || image->strategy == STRATEGY_LTO)) return lto;
  return cubin ? cubin : module_entry(module, CODE_PTX, arch);
}

static void choose_strategy(Arena *arena, const Plan *plan, Image *image) {
  image->strategy = STRATEGY_PLAIN;
  image->reason = "its modules are linked as they were compiled";
  vec_each(module, &image->modules) {
    if (!module_has(*module, CODE_LTO) || (!plan->lto && module_has(*module, CODE_CUBIN))) continue;
    image->strategy = STRATEGY_LTO;
    image->reason = plan->lto
                        ? "link-time optimisation was asked for"
                        : str_format(arena, "%s has LTO-IR and no machine code", (*module)->name);
    return;
  }
}

bool plan_images(Context *ctx, Plan *plan) {
  plan->images.count = 0;
  Image image = {.modules = plan_sharing(ctx, plan)};
  if (!image.modules.count) return true;
  choose_strategy(ctx->arena, plan, &image);
  bool ok = choose_arches(ctx, plan, &image);
  if (ok && plan->optimize)
    plan_split(ctx, plan, &image);
  else
    vec_push(ctx->arena, &plan->images, image);
  return ok;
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
  vec_each(image, &plan->images) {
    vec_each(module, &image->modules) vec_push(arena, &modules, *module);
  }
  return modules;
}

bool plan_needs_registration(const Plan *plan) { return plan->images.count || plan->missing.count; }

const char *strategy_name(Strategy strategy) {
  static const char *const names[] = {
      [STRATEGY_PLAIN] = "plain", [STRATEGY_LTO] = "lto", [STRATEGY_PTX] = "ptx"};
  return names[strategy];
}

const char *modules_text(Arena *arena, const Modules *modules) {
  Strings names = {0};
  Map seen = {0};
  vec_each(module, modules) {
    if (map_add(arena, &seen, (*module)->name) && names.count < NAMES_SHOWN)
      vec_push(arena, &names, (*module)->name);
  }
  const char *text = strings_join(arena, &names, ", ");
  return seen.count > names.count
             ? str_format(arena, "%s and %zu more", text, seen.count - names.count)
             : text;
}
