#include "plan/arches.h"

// Modules that carry the same targets, which most of a link's do.
typedef struct Family {
  Modules modules;
  const char *targets;
  Arches built;    // What they were built for
  bool may_follow; // They come from libraries, which often carry more than their users want
} Family;

typedef VEC(Family) Families;

bool module_serves(const Module *module, Arch arch) {
  return module_entry(module, CODE_CUBIN, arch) || module_entry(module, CODE_LTO, arch) ||
         module_entry(module, CODE_PTX, arch);
}

// PTX beside other code is there for newer GPUs, and asks for no architecture of its own.
static Arches built_arches(Arena *arena, const Plan *plan, const Module *module) {
  Arches arches = {0};
  bool only_ptx = !module_has(module, CODE_CUBIN) && !module_has(module, CODE_LTO);
  vec_each(entry, &module->fatbin.entries) {
    Arch arch = entry->arch;
    if (!arch.number || (entry->kind == CODE_PTX && !only_ptx)) continue;
    if (entry->kind != CODE_CUBIN && arch.number < plan->oldest_arch)
      arch.number = plan->oldest_arch;
    arches_add(arena, &arches, arch);
  }
  return arches;
}

static Families families_of(Arena *arena, const Plan *plan, const Modules *modules) {
  Families families = {0};
  vec_each(each, modules) {
    const char *targets = module_targets_text(arena, *each);
    bool may_follow = (*each)->origin != ORIGIN_LOOSE;
    Family *found = NULL;
    vec_each(family, &families) {
      if (family->may_follow == may_follow && str_equal(family->targets, targets)) found = family;
    }
    if (!found) {
      vec_push(arena, &families,
               (Family){{0}, targets, built_arches(arena, plan, *each), may_follow});
      found = vec_last(&families);
    }
    vec_push(arena, &found->modules, *each);
  }
  return families;
}

static bool family_serves(const Family *family, Arch arch) {
  return module_serves(family->modules.items[0], arch);
}

static bool all_serve(const Families *families, Arch arch) {
  vec_each(family, families) {
    if (!family_serves(family, arch)) return false;
  }
  return true;
}

// Such as cuFFT's, which is for the oldest GPU so that it can serve any.
static bool is_loose_ltoir(const Family *family) {
  vec_each(module, &family->modules) {
    if ((*module)->id || module_has(*module, CODE_CUBIN) || module_has(*module, CODE_PTX))
      return false;
  }
  return true;
}

// A library follows when it was built for more than some other code, all of which it can serve.
static bool follows(const Families *families, const Family *family) {
  if (module_is_device_runtime(family->modules.items[0]) || is_loose_ltoir(family)) return true;
  vec_each(other, families) {
    bool covered =
        family->may_follow && other->built.count && other->built.count < family->built.count;
    vec_each(arch, &other->built) covered = covered && family_serves(family, *arch);
    if (covered) return true;
  }
  return false;
}

// Code built for sm_90a alone makes an image for sm_90 one for sm_90a.
static bool settle_suffix(const Plan *plan, const Families *families, Arch *arch) {
  Arch tries[] = {*arch, {arch->number, 'f'}, {arch->number, 'a'}};
  for (size_t i = 0; i < countof(tries) && arch->number >= plan->oldest_arch; i++) {
    if (!all_serve(families, tries[i])) continue;
    *arch = tries[i];
    return true;
  }
  return false;
}

// An sm_90a object also carries plain PTX, which is no cause for an sm_90 image beside the other.
static Arches without_superseded(Arena *arena, const Families *families, const Arches *arches) {
  Arches kept = {0};
  vec_each(arch, arches) {
    bool from_ptx = false;
    vec_each(family, families)
      from_ptx |= !module_entry(family->modules.items[0], CODE_CUBIN, *arch);
    const Arch *next = arch + 1;
    if (!from_ptx || next == arches->items + arches->count || next->number != arch->number)
      vec_push(arena, &kept, *arch);
  }
  return kept;
}

static Arches common_arches(Arena *arena, const Plan *plan, const Families *families) {
  Arches arches = {0};
  for (int with_followers = 0; with_followers < 2 && !arches.count; with_followers++) {
    vec_each(family, families) {
      if (!with_followers && follows(families, family)) continue;
      vec_each(built, &family->built) {
        Arch arch = *built;
        if (settle_suffix(plan, families, &arch)) arches_add(arena, &arches, arch);
      }
    }
  }
  return without_superseded(arena, families, &arches);
}

bool modules_have_common_arch(Arena *arena, const Plan *plan, const Modules *modules) {
  Families families = families_of(arena, plan, modules);
  vec_each(requested, &plan->requested) {
    Arch arch = *requested;
    if (!settle_suffix(plan, &families, &arch)) return false;
  }
  return plan->requested.count || common_arches(arena, plan, &families).count;
}

// Lists the families, or those that cannot serve `arch`.
static void add_holdings(Context *ctx, Diagnostic *diagnostic, const Plan *plan,
                         const Families *families, const Arch *arch) {
  vec_each(family, families) {
    if (!arch || !family_serves(family, *arch))
      report_detail(ctx, diagnostic, "%s: %s", modules_text(ctx->arena, &family->modules),
                    family->targets);
  }
  if (plan->oldest_arch && (!arch || arch->number < plan->oldest_arch))
    report_detail(ctx, diagnostic, "this toolkit links for sm_%u and newer", plan->oldest_arch);
}

static bool has_number(const Arches *arches, unsigned number) {
  vec_each(arch, arches) {
    if (arch->number == number) return true;
  }
  return false;
}

static void note_dropped(Context *ctx, const Plan *plan, const Families *families,
                         const Arches *kept) {
  vec_each(family, families) {
    if (follows(families, family)) continue;
    vec_each(arch, &family->built) {
      if (has_number(kept, arch->number)) continue;
      Diagnostic *note =
          report(ctx, SEVERITY_NOTE, "architecture-dropped",
                 "%s is left out, since not all the device code is built for it; linking for %s",
                 arch_name(ctx->arena, "sm_", *arch), arches_text(ctx->arena, kept));
      add_holdings(ctx, note, plan, families, arch);
    }
  }
}

static bool take_requested(Context *ctx, const Plan *plan, const Families *families, Image *image) {
  bool ok = true;
  vec_each(requested, &plan->requested) {
    Arch arch = *requested;
    if (settle_suffix(plan, families, &arch)) {
      arches_add(ctx->arena, &image->arches, arch);
      continue;
    }
    const char *name = arch_name(ctx->arena, "sm_", arch);
    Diagnostic *error = report(ctx, SEVERITY_ERROR, "no-common-architecture",
                               "%s was asked for, but not all the device code can run on it", name);
    add_holdings(ctx, error, plan, families, &arch);
    report_fix(ctx, error, "compile those files with -arch=%s, or ask for no architecture", name);
    ok = false;
  }
  return ok;
}

bool choose_arches(Context *ctx, const Plan *plan, Image *image) {
  Families families = families_of(ctx->arena, plan, &image->modules);
  image->arches = (Arches){0};
  if (plan->requested.count) return take_requested(ctx, plan, &families, image);
  image->arches = common_arches(ctx->arena, plan, &families);
  if (image->arches.count) {
    note_dropped(ctx, plan, &families, &image->arches);
    return true;
  }
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "no-common-architecture",
                             "the device code has no architecture in common");
  add_holdings(ctx, error, plan, &families, NULL);
  report_fix(ctx, error,
             "compile all of it with the same -arch, or name one with --arch if it is bare LTO-IR");
  return false;
}
