#include "plan/arches.h"

// Modules that carry the same targets, which most of a link's do.
typedef struct Family {
  Modules modules;
  const char *targets;
  Arches built;    // What they were built for
  bool may_follow; // They come from libraries, which often carry more than their users want
} Family;

typedef VEC(Family) Families;

// A partly LTO link takes the device runtime whether or not it needs it. Where that has no code it
// is left out, and a call into it is then undefined.
bool module_serves(const Module *module, Arch arch) {
  return module_is_device_runtime(module) || module_entry(module, CODE_CUBIN, arch) ||
         module_entry(module, CODE_LTO, arch) || module_entry(module, CODE_PTX, arch);
}

// PTX beside other code is there for newer GPUs, and asks for no architecture of its own.
static Arches built_arches(Arena *arena, const PlanRequest *request, const Module *module) {
  Arches arches = {0};
  bool only_ptx = !module_has(module, CODE_CUBIN) && !module_has(module, CODE_LTO);
  vec_each(entry, &module->fatbin.entries) {
    Arch arch = entry->arch;
    if (!arch.number || (entry->kind == CODE_PTX && !only_ptx)) continue;
    if (entry->kind != CODE_CUBIN && arch.number < request->oldest_arch)
      arch.number = request->oldest_arch;
    arches_add(arena, &arches, arch);
  }
  return arches;
}

static Families families_of(Arena *arena, const PlanRequest *request, const Modules *modules) {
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
               (Family){{0}, targets, built_arches(arena, request, *each), may_follow});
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
static bool settle_suffix(const PlanRequest *request, const Families *families, Arch *arch) {
  Arch tries[] = {*arch, {arch->number, 'f'}, {arch->number, 'a'}};
  for (size_t i = 0; i < countof(tries) && arch->number >= request->oldest_arch; i++) {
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

static bool has_number(const Arches *arches, unsigned number) {
  vec_each(arch, arches) {
    if (arch->number == number) return true;
  }
  return false;
}

static Arches served_among(Arena *arena, const PlanRequest *request, const Families *families,
                           const Arches *wanted) {
  Arches arches = {0};
  vec_each(each, wanted) {
    Arch arch = *each;
    if (settle_suffix(request, families, &arch)) arches_add(arena, &arches, arch);
  }
  return arches;
}

static bool loses_any(const Arches *wanted, const Arches *kept) {
  vec_each(arch, wanted) {
    if (!has_number(kept, arch->number)) return true;
  }
  return false;
}

// What only an archive was built for is no substitute for what the other code was, unless it is the
// one architecture that is left.
static Arches common_arches(Arena *arena, const PlanRequest *request, const Families *families) {
  Arches leading = {0}, loose = {0}, all = {0};
  const Family *fewest = NULL;
  vec_each(family, families) {
    bool leads = !follows(families, family);
    if (leads && family->built.count && (!fewest || family->built.count < fewest->built.count))
      fewest = family;
    vec_each(arch, &family->built) {
      arches_add(arena, &all, *arch);
      if (leads) arches_add(arena, &leading, *arch);
      if (leads && !family->may_follow) arches_add(arena, &loose, *arch);
    }
  }
  if (!loose.count && fewest) loose = fewest->built;
  Arches arches = served_among(arena, request, families, leading.count ? &leading : &all);
  if (arches.count > 1 && loses_any(&loose, &arches))
    arches = served_among(arena, request, families, &loose);
  return without_superseded(arena, families, &arches);
}

Arches arches_served(Arena *arena, const PlanRequest *request, const Modules *modules,
                     const Arches *wanted) {
  Families families = families_of(arena, request, modules);
  return served_among(arena, request, &families, wanted);
}

// Lists the families, or those that cannot serve `arch`.
static void add_holdings(Context *ctx, Diagnostic *diagnostic, const PlanRequest *request,
                         const Families *families, const Arch *arch) {
  vec_each(family, families) {
    if (!arch || !family_serves(family, *arch))
      report_detail(ctx, diagnostic, "%s: %s", modules_text(ctx->arena, &family->modules),
                    family->targets);
  }
  if (request->oldest_arch && (!arch || arch->number < request->oldest_arch))
    report_detail(ctx, diagnostic, "this toolkit links for sm_%u and newer", request->oldest_arch);
}

static void note_dropped(Context *ctx, const PlanRequest *request, const Families *families,
                         const Arches *kept) {
  vec_each(family, families) {
    if (follows(families, family)) continue;
    vec_each(arch, &family->built) {
      if (has_number(kept, arch->number)) continue;
      if (arch->number < request->oldest_arch && all_serve(families, *arch)) {
        report_fix(
            ctx,
            report(ctx, SEVERITY_ERROR, "no-common-architecture",
                   "the device code is built for %s, but this toolkit links for sm_%u and newer",
                   arch_name(ctx->arena, "sm_", *arch), request->oldest_arch),
            "name an older toolkit with --cuda-home, or leave it out with --arch");
        continue;
      }
      Diagnostic *note =
          report(ctx, SEVERITY_NOTE, "architecture-dropped",
                 "%s is left out, since not all the device code is built for it; linking for %s",
                 arch_name(ctx->arena, "sm_", *arch), arches_text(ctx->arena, kept));
      add_holdings(ctx, note, request, families, arch);
    }
  }
}

// At run time there is one GPU, so each module is judged alone.
static void report_unserved(Context *ctx, const Modules *modules, Arch arch) {
  const char *name = arch_name(ctx->arena, "sm_", arch);
  vec_each(module, modules) {
    if (module_serves(*module, arch)) continue;
    Diagnostic *error = report(ctx, SEVERITY_ERROR, "missing-architecture", "%s has no code for %s",
                               (*module)->name, name);
    report_detail(ctx, error, "it has %s", module_targets_text(ctx->arena, *module));
    report_fix(ctx, error, "compile it with -arch=%s", name);
  }
}

static Arches take_requested(Context *ctx, const PlanRequest *request, const Families *families) {
  Arches arches = {0};
  vec_each(requested, &request->options->arches) {
    Arch arch = *requested;
    if (settle_suffix(request, families, &arch)) {
      arches_add(ctx->arena, &arches, arch);
      continue;
    }
    const char *name = arch_name(ctx->arena, "sm_", arch);
    Diagnostic *error = report(ctx, SEVERITY_ERROR, "no-common-architecture",
                               "%s was asked for, but not all the device code can run on it", name);
    add_holdings(ctx, error, request, families, &arch);
    report_fix(ctx, error, "compile those files with -arch=%s, or ask for no architecture", name);
  }
  return arches;
}

Arches choose_arches(Context *ctx, const PlanRequest *request, const Modules *modules) {
  if (request->for_one_gpu) {
    report_unserved(ctx, modules, request->options->arches.items[0]);
    return request->options->arches;
  }
  Families families = families_of(ctx->arena, request, modules);
  if (request->options->arches.count) return take_requested(ctx, request, &families);
  Arches arches = common_arches(ctx->arena, request, &families);
  if (arches.count) {
    note_dropped(ctx, request, &families, &arches);
    return arches;
  }
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "no-common-architecture",
                             "the device code has no architecture in common");
  add_holdings(ctx, error, request, &families, NULL);
  report_fix(
      ctx, error,
      "compile all of it with the same -arch, or name one that all of it can serve with --arch");
  return arches;
}
