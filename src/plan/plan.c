// Answers questions about a plan and its images, such as which entry of a module an image links.
#include "plan/private.h"

bool modules_hold(const Modules *modules, const Module *module) {
  vec_each(held, modules) {
    if (*held == module) return true;
  }
  return false;
}

// The device runtime counts as serving every architecture, since a partly LTO link takes it whether
// or not it needs it. Where it has no code it is left out, and a call into it is then undefined.
bool module_serves(const Module *module, Arch arch) {
  return module_is_device_runtime(module) || module_entry(module, CODE_CUBIN, arch) ||
         module_entry(module, CODE_LTO, arch) || module_entry(module, CODE_PTX, arch);
}

bool module_serves_any(const Module *module, const Arches *arches) {
  vec_each(arch, arches) {
    if (module_serves(module, *arch)) return true;
  }
  return false;
}

bool is_loose_ltoir(const Module *module) {
  return !module->id && !module_has(module, CODE_CUBIN) && !module_has(module, CODE_PTX);
}

bool image_uses_lto(const Image *image, size_t index, Arch arch) {
  const Module *module = image->modules.items[index];
  return module_entry(module, CODE_LTO, arch) && !(image->apart && image->apart[index]) &&
         (image->strategy == STRATEGY_LTO || !module_entry(module, CODE_CUBIN, arch));
}

// A module that stays out of the run of LTO is linked from its PTX rather than from its LTO-IR,
// since PTX keeps the module's options.
const FatbinEntry *image_entry(const Image *image, size_t index, Arch arch) {
  const Module *module = image->modules.items[index];
  const FatbinEntry *cubin = module_entry(module, CODE_CUBIN, arch);
  const FatbinEntry *lto = module_entry(module, CODE_LTO, arch);
  const FatbinEntry *ptx = module_entry(module, CODE_PTX, arch);
  const ArchGap *gap = image_gap(image, arch);
  if (gap && modules_hold(&gap->barred, module)) return NULL;
  if (image_uses_lto(image, index, arch)) return lto;
  if (cubin) return cubin;
  return ptx ? ptx : lto;
}

Image image_for_arch(Arena *arena, const Image *image, Arch arch) {
  Image narrow = *image;
  bool *apart = arena_array(arena, bool, image->modules.count);
  narrow.modules = (Modules){0};
  narrow.arches = (Arches){arena_copy(arena, &arch, sizeof arch), 1, 1};
  narrow.apart = apart;
  vec_each(module, &image->modules) {
    if (!image_entry(image, module_at, arch) && !module_is_device_runtime(*module)) continue;
    apart[narrow.modules.count] = image->apart && image->apart[module_at];
    vec_push(arena, &narrow.modules, *module);
  }
  return narrow;
}

const ArchGap *image_gap(const Image *image, Arch arch) {
  vec_each(gap, &image->gaps) {
    if (arch_equal(gap->arch, arch)) return gap;
  }
  return NULL;
}

bool sharing_copies(const Sharing *sharing, const Module *module) {
  if (!sharing || module->origin != ORIGIN_LIBRARY) return false;
  vec_each(claim, &sharing->claims) {
    if (claim->linked == module) return false;
  }
  return true;
}

// LTO leaves out a device runtime that it does not need, so the linked code is searched for it. The
// names of its local symbols hold its id.
size_t plan_image_of(const Plan *plan, const Module *module) {
  for (size_t i = 0; module_is_device_runtime(module) && i < plan->images.count; i++) {
    const Image *image = &plan->images.items[i];
    if (image->code && modules_hold(&image->modules, module) &&
        span_contains(image->code[0], "_cuda_device_runtime_cu_"))
      return i;
  }
  for (size_t i = 0; i + 1 < plan->images.count; i++)
    if (modules_hold(&plan->images.items[i].modules, module)) return i;
  return plan->images.count ? plan->images.count - 1 : 0;
}

Modules plan_linked_modules(Arena *arena, const Plan *plan) {
  Modules modules = {0};
  const Module *runtime = NULL;
  vec_each(image, &plan->images)
    vec_each(module, &image->modules) {
      if (*module != runtime) vec_push(arena, &modules, *module);
      if (module_is_device_runtime(*module)) runtime = *module;
    }
  return modules;
}

const Plan *firm_plan(const Plan *plan) { return plan->sharing.firm ? plan->sharing.firm : plan; }

bool plan_uses(const Plan *plan, const Library *library) {
  vec_each(use, &plan->sharing.uses) {
    if (use->library == library) return true;
  }
  return false;
}

bool plan_needs_registration(const Plan *plan) { return plan->images.count || plan->missing.count; }

const char *strategy_name(Strategy strategy) {
  static const char *const names[] = {
      [STRATEGY_PLAIN] = "plain", [STRATEGY_LTO] = "lto", [STRATEGY_PTX] = "ptx"};
  return names[strategy];
}
