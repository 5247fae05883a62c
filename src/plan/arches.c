// Chooses the architectures that an image is linked for. A module *serves* an architecture if it
// has code that can be linked for it. An image in an object or a fatbin may have an architecture
// that only some of its modules serve, so that each file keeps the GPUs that it was compiled for.
// gaps.c then works out what is left out.
//
// A suffix makes an architecture more specific: code for sm_100f runs on one family of GPUs, and
// code for sm_100a on one chip.
#include "plan/private.h"

// Modules whose fatbins have the same kinds of code for the same architectures. Most links have
// very few such groups, so the work is done for each group and not for each module.
typedef struct TargetGroup {
  Modules modules;
  const char *targets; // Those kinds and architectures, in words
  Arches built;        // The architectures that they were built for
  // The modules come from libraries, which often carry more architectures than their users want.
  bool may_follow;
} TargetGroup;

typedef VEC(TargetGroup) TargetGroups;

// Returns the architectures that a module was built for. PTX beside other code is only there for
// newer GPUs, and so does not count.
static Arches built_arches(Arena *arena, const PlanRequest *request, const Module *module) {
  Arches arches = {0};
  bool only_ptx = !module_has(module, CODE_CUBIN) && !module_has(module, CODE_LTO);
  vec_each(entry, &module->fatbin.entries) {
    Arch arch = entry->arch;
    if (!arch.number || (entry->kind == CODE_PTX && !only_ptx)) continue;
    if (entry->kind != CODE_CUBIN && arch.number < request->oldest_arch)
      arch.number = request->oldest_arch;
    // Some chips were renumbered. A linker that takes a chip's code under its later number no
    // longer knows the earlier one.
    if (arches_contain(&module->accepted, (Arch){.number = arch_later_number(arch.number)}))
      arch.number = arch_later_number(arch.number);
    arches_add(arena, &arches, arch);
  }
  return arches;
}

static TargetGroups target_groups(Arena *arena, const PlanRequest *request,
                                  const Modules *modules) {
  TargetGroups groups = {0};
  vec_each(each, modules) {
    const char *targets = module_targets_text(arena, *each);
    bool may_follow = (*each)->origin != ORIGIN_LOOSE;
    TargetGroup *found = NULL;
    vec_each(group, &groups) {
      if (group->may_follow == may_follow && str_equal(group->targets, targets)) found = group;
    }
    if (!found) {
      vec_push(arena, &groups,
               (TargetGroup){{0}, targets, built_arches(arena, request, *each), may_follow});
      found = vec_last(&groups);
    }
    vec_push(arena, &found->modules, *each);
  }
  return groups;
}

static bool group_serves(const TargetGroup *group, Arch arch) {
  return module_serves(group->modules.items[0], arch);
}

static bool all_serve(const TargetGroups *groups, Arch arch) {
  vec_each(group, groups) {
    if (!group_serves(group, arch)) return false;
  }
  return true;
}

// Whether a group follows the architectures of other code, and asks for none of its own. The device
// runtime and loose LTO-IR always do. A library does if it was built for more architectures than
// some other group, and can serve all of that group's.
static bool follows(const TargetGroups *groups, const TargetGroup *group) {
  bool all_ltoir = true;
  vec_each(module, &group->modules) all_ltoir &= is_loose_ltoir(*module);
  if (module_is_device_runtime(group->modules.items[0]) || all_ltoir) return true;
  vec_each(other, groups) {
    bool covered =
        group->may_follow && other->built.count && other->built.count < group->built.count;
    vec_each(arch, &other->built) covered = covered && group_serves(group, *arch);
    if (covered) return true;
  }
  return false;
}

// Makes `arch` more specific for as long as an earlier try has shown that it lacks an instruction
// of the code.
static Arch with_all_instructions(const PlanRequest *request, Arch arch) {
  while (arches_contain(&request->lacking_targets, arch) && arch_narrow(&arch)) continue;
  return arch;
}

// Gives `arch` the suffix that it needs for every group to serve it. For example, code that was
// built for sm_90a alone turns sm_90 into sm_90a. Returns false if no suffix helps, or if the
// toolkit is too new for `arch`.
static bool choose_suffix(const PlanRequest *request, const TargetGroups *groups, Arch *arch) {
  Arch tried = with_all_instructions(request, *arch);
  if (arch->number < request->oldest_arch) return false;
  while (!all_serve(groups, tried))
    if (!arch_narrow(&tried)) return false;
  *arch = with_all_instructions(request, tried);
  return true;
}

static bool has_number(const Arches *arches, unsigned number) {
  vec_each(arch, arches) {
    if (arch->number == number) return true;
  }
  return false;
}

// Returns those of `wanted` that every group serves, each with the suffix that it needs.
static Arches served_among(Arena *arena, const PlanRequest *request, const TargetGroups *groups,
                           const Arches *wanted) {
  Arches arches = {0};
  vec_each(each, wanted) {
    Arch arch = *each;
    if (choose_suffix(request, groups, &arch)) arches_add(arena, &arches, arch);
  }
  return arches;
}

static bool loses_any(const Arches *wanted, const Arches *kept) {
  vec_each(arch, wanted) {
    if (!has_number(kept, arch->number)) return true;
  }
  return false;
}

// Returns the architectures that every group serves, among those of the groups that do not follow.
// What only an archive was built for is no substitute for an architecture of the other code that
// has been lost, unless it is the one architecture that is left.
static Arches common_arches(Arena *arena, const PlanRequest *request, const TargetGroups *groups) {
  Arches leading = {0}, loose = {0}, all = {0};
  const TargetGroup *fewest = NULL;
  vec_each(group, groups) {
    bool leads = !follows(groups, group);
    if (leads && group->built.count && (!fewest || group->built.count < fewest->built.count))
      fewest = group;
    vec_each(arch, &group->built) {
      arches_add(arena, &all, *arch);
      if (leads) arches_add(arena, &leading, *arch);
      if (leads && !group->may_follow) arches_add(arena, &loose, *arch);
    }
  }
  if (!loose.count && fewest) loose = fewest->built;
  Arches arches = served_among(arena, request, groups, leading.count ? &leading : &all);
  if (arches.count > 1 && loses_any(&loose, &arches))
    arches = served_among(arena, request, groups, &loose);
  return arches;
}

// What is needed to choose one image's architectures.
typedef struct ArchChoice {
  Context *ctx;
  const PlanRequest *request;
  const Sharing *sharing;
  Image image;
  TargetGroups groups;
} ArchChoice;

// Whether a module may be left out for some architectures. That is not so for a cubin or a PTX
// file, which holds one program that must be whole.
static bool allows_gaps(const PlanRequest *request) {
  return request->options->product == PRODUCT_OBJECT || request->options->product == PRODUCT_FATBIN;
}

static size_t count_serving(const TargetGroups *groups, Arch arch) {
  size_t count = 0;
  vec_each(group, groups)
    count += !module_is_device_runtime(group->modules.items[0]) && group_serves(group, arch);
  return count;
}

// Adds to `arches` what the image needs in order to run on the GPU `arch`. The driver loads one
// program for a GPU, so that program must hold all the code that the GPU can run. If a module has
// code only for sm_100f, sm_100 becomes sm_100f, which serves the same GPUs. If one has code only
// for sm_100a, a program for that chip is added, and the other stays for the rest of the family.
static void add_wanted(const ArchChoice *choice, Arch arch, Arches *arches) {
  Arena *arena = choice->ctx->arena;
  const TargetGroups *groups = &choice->groups;
  if (!allows_gaps(choice->request)) {
    if (choose_suffix(choice->request, groups, &arch)) arches_add(arena, arches, arch);
    return;
  }
  if (arch.number < choice->request->oldest_arch) return;
  Arch whole_family = {arch.number, 'f'}, chip = {arch.number, 'a'};
  if (count_serving(groups, whole_family) > count_serving(groups, arch)) arch = whole_family;
  arch = with_all_instructions(choice->request, arch);
  if (count_serving(groups, arch)) arches_add(arena, arches, arch);
  if (count_serving(groups, chip) > count_serving(groups, arch)) arches_add(arena, arches, chip);
}

static void add_all_wanted(const ArchChoice *choice, const Arches *wanted, Arches *arches) {
  vec_each(arch, wanted) add_wanted(choice, *arch, arches);
}

// Whether an architecture with no suffix is of no use beside one of the same number that has a
// suffix. sm_100f serves all the GPUs that sm_100 does. sm_90 has no other GPU in its family, so
// beside sm_90a it is never loaded. It then stays only if it was asked for and every module serves
// it, or if all the code was compiled to machine code for it.
static bool is_superseded(const ArchChoice *choice, const Arches *arches, Arch arch,
                          bool was_asked) {
  enum { FIRST_FAMILY = 100 };
  if (arch.suffix) return false;
  if (arches_contain(arches, (Arch){arch.number, 'f'})) return true;
  if (!arches_contain(arches, (Arch){arch.number, 'a'}) ||
      (arch.number >= FIRST_FAMILY && allows_gaps(choice->request)))
    return false;
  vec_each(group, &choice->groups) {
    if (was_asked ? !group_serves(group, arch)
                  : !module_entry(group->modules.items[0], CODE_CUBIN, arch))
      return true;
  }
  return false;
}

// Returns the image with `arches`, less those that are superseded and those that would have no
// kernel.
static Image with_useful_arches(const ArchChoice *choice, const Arches *arches, bool was_asked) {
  Image image = choice->image;
  vec_each(arch, arches) {
    if (!is_superseded(choice, arches, *arch, was_asked))
      vec_push(choice->ctx->arena, &image.arches, *arch);
  }
  image.arches = arches_with_kernels(choice->ctx, choice->request, choice->sharing, &image);
  return image;
}

// Whether a module makes the image have the architectures that it was built for. Only a module of
// the user's that may have kernels does. An archive member does so only if no object has device
// code, since archives often carry more architectures than their users want.
static bool leads(const ArchChoice *choice, const Module *module, bool has_objects) {
  if ((module->origin == ORIGIN_MEMBER && has_objects) || is_nvidias_own(module) ||
      sharing_copies(choice->sharing, module) || is_loose_ltoir(module))
    return false;
  return may_have_kernels(module_symbols(choice->ctx->arena, choice->request, module));
}

// Adds the architectures of each of `modules` that leads.
static void add_own_arches(const ArchChoice *choice, const Modules *modules, Arches *arches) {
  Arena *arena = choice->ctx->arena;
  bool has_objects = false;
  Arches wanted = {0};
  vec_each(module, &choice->image.modules)
    has_objects |= (*module)->origin == ORIGIN_LOOSE && (*module)->id;
  vec_each(module, modules) {
    if (!allows_gaps(choice->request) || !leads(choice, *module, has_objects)) continue;
    Arches built = built_arches(arena, choice->request, *module);
    vec_each(arch, &built) arches_add(arena, &wanted, *arch);
  }
  add_all_wanted(choice, &wanted, arches);
}

// Returns the one of `arches` whose program the driver loads on this GPU, or NULL.
static const Arch *loaded_on(const Arches *arches, unsigned gpu) {
  const Arch *loaded = NULL;
  vec_each(arch, arches) {
    if (arch_cubin_runs_on(*arch, gpu)) loaded = arch;
  }
  return loaded;
}

// Adds each architecture whose code would otherwise be hidden by an older program. For example, a
// program for sm_80 is loaded on sm_86 too, where it would lack a module whose code starts at
// sm_86.
static void add_hidden_arches(const ArchChoice *choice, Arches *arches) {
  Arches held = {0};
  vec_each(group, &choice->groups)
    vec_each(entry, &group->modules.items[0]->fatbin.entries)
      arches_add(choice->ctx->arena, &held, entry->arch);
  vec_each(arch, &held) {
    const Arch *loaded = loaded_on(arches, arch->number);
    if (loaded && count_serving(&choice->groups, *arch) > count_serving(&choice->groups, *loaded))
      add_wanted(choice, *arch, arches);
  }
}

static void add_common_arches(const ArchChoice *choice, Arches *arches) {
  Arches common = common_arches(choice->ctx->arena, choice->request, &choice->groups);
  add_all_wanted(choice, &common, arches);
}

// Returns the oldest architecture of a module's LTO-IR, or 0 if it has none.
static unsigned oldest_lto(const Module *module) {
  unsigned oldest = 0;
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == CODE_LTO && (!oldest || entry->arch.number < oldest))
      oldest = entry->arch.number;
  }
  return oldest;
}

// Adds a detail if the module's LTO-IR is too new for `arch`, since a user may expect LTO-IR to
// serve any GPU.
static void add_cause(Context *ctx, Diagnostic *diagnostic, const Module *module, Arch arch) {
  if (oldest_lto(module) > arch.number)
    report_detail(ctx, diagnostic, "%s holds LTO-IR for a newer GPU than sm_%u", module->name,
                  arch.number);
}

// Adds a detail for each group that cannot serve `arch`, with the code that it does hold. If `arch`
// is NULL, every group is listed.
static void add_holdings(Context *ctx, Diagnostic *diagnostic, const PlanRequest *request,
                         const TargetGroups *groups, const Arch *arch) {
  vec_each(group, groups) {
    if (arch && group_serves(group, *arch)) continue;
    report_detail(ctx, diagnostic, "%s: %s", modules_text(ctx->arena, &group->modules),
                  group->targets);
    if (arch) add_cause(ctx, diagnostic, group->modules.items[0], *arch);
  }
  if (request->oldest_arch && (!arch || arch->number < request->oldest_arch))
    report_detail(ctx, diagnostic, "this toolkit links for sm_%u and newer", request->oldest_arch);
}

// Gives a note for each architecture that some code was built for, and that is not among `kept`. It
// is an error if only the toolkit is at fault.
static void note_dropped(Context *ctx, const PlanRequest *request, const TargetGroups *groups,
                         const Arches *kept) {
  vec_each(group, groups) {
    if (follows(groups, group)) continue;
    vec_each(arch, &group->built) {
      if (has_number(kept, arch->number)) continue;
      if (arch->number < request->oldest_arch && all_serve(groups, *arch)) {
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
      add_holdings(ctx, note, request, groups, arch);
    }
  }
}

static const FatbinEntry *entry_with_suffix(const Module *module) {
  vec_each(entry, &module->fatbin.entries) {
    if (entry->arch.suffix) return entry;
  }
  return NULL;
}

// Reports each module that has no code for `arch`. This is for a link at run time, which is for one
// GPU.
static void report_unserved(Context *ctx, const Modules *modules, Arch arch) {
  const char *name = arch_name(ctx->arena, "sm_", arch);
  vec_each(module, modules) {
    const FatbinEntry *special = entry_with_suffix(*module);
    if (module_serves(*module, (Arch){arch.number, 'a'})) continue;
    Diagnostic *error = report(ctx, SEVERITY_ERROR, "missing-architecture", "%s has no code for %s",
                               (*module)->name, name);
    report_detail(ctx, error, "it has %s", module_targets_text(ctx->arena, *module));
    add_cause(ctx, error, *module, arch);
    if (special)
      report_fix(ctx, error,
                 "link for %s, or give it a version for %s without that %s instructions",
                 arch_name(ctx->arena, "sm_", special->arch), name,
                 special->arch.suffix == 'a' ? "chip's" : "family's");
    else
      report_fix(ctx, error, "compile it with -arch=%s", name);
  }
}

void report_unmet_arches(Context *ctx, const PlanRequest *request, const Images *images) {
  vec_each(arch, &request->options->arches) {
    Modules modules = {0};
    bool is_met = !images->count;
    vec_each(image, images) {
      is_met |= has_number(&image->arches, arch->number);
      modules_extend(ctx->arena, &modules, &image->modules);
    }
    if (is_met) continue;
    TargetGroups groups = target_groups(ctx->arena, request, &modules);
    const char *name = arch_name(ctx->arena, "sm_", *arch);
    Diagnostic *error = report(ctx, SEVERITY_ERROR, "no-common-architecture",
                               "%s was asked for, but not all the device code can run on it", name);
    add_holdings(ctx, error, request, &groups, arch);
    report_fix(ctx, error, "compile those files with -arch=%s, or ask for no architecture", name);
  }
}

static const char *stranded_in(const ArchChoice *choice, const Image *image) {
  return find_stranded(choice->ctx, choice->request, choice->sharing, image);
}

// Returns false, after reporting an error, if the image or one of its kernels has no architecture.
static bool check_chosen(const ArchChoice *choice, const Image *image, const char *fix) {
  Context *ctx = choice->ctx;
  const char *stranded = stranded_in(choice, image);
  if (image->arches.count && !stranded) return true;
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "no-common-architecture",
                             "the device code has no architecture in common%s",
                             stranded ? str_format(ctx->arena, " for %s", stranded) : "");
  if (image->arches.count)
    report_detail(ctx, error, "the link is for %s", arches_text(ctx->arena, &image->arches));
  add_holdings(ctx, error, choice->request, &choice->groups, NULL);
  Arches held = {0};
  vec_each(group, &choice->groups)
    vec_each(arch, &group->built) arches_add(ctx->arena, &held, *arch);
  vec_each(arch, &choice->request->options->arches) arches_add(ctx->arena, &held, *arch);
  for (size_t i = 0; held.count && i < choice->groups.count; i++)
    if (!module_is_device_runtime(choice->groups.items[i].modules.items[0]))
      add_cause(ctx, error, choice->groups.items[i].modules.items[0], held.items[0]);
  report_fix(ctx, error, "%s", fix);
  return false;
}

// Chooses the architectures where the user has named them.
static Image take_requested(const ArchChoice *choice) {
  Arches arches = {0};
  add_all_wanted(choice, &choice->request->options->arches, &arches);
  Image image = with_useful_arches(choice, &arches, true);
  check_chosen(choice, &image,
               "compile those files for an architecture that was asked for, or ask for theirs too");
  return image;
}

#define FIX_BY_ARCH                                                                                \
  "compile all of it with the same -arch, or name one that all of it can serve with --arch"

// Chooses the architectures from what the modules were built for. `arches` are those that the image
// has in any case.
static Image take_own(const ArchChoice *choice, Arches arches) {
  add_common_arches(choice, &arches);
  add_own_arches(choice, &choice->image.modules, &arches);
  add_hidden_arches(choice, &arches);
  Image image = with_useful_arches(choice, &arches, false);
  if (check_chosen(choice, &image, FIX_BY_ARCH))
    note_dropped(choice->ctx, choice->request, &choice->groups, &image.arches);
  return image;
}

static bool is_built_for(const Module *module, Arch arch) {
  vec_each(entry, &module->fatbin.entries) {
    if (entry->arch.number == arch.number) return true;
  }
  return !module_has(module, CODE_CUBIN) && !module_has(module, CODE_LTO);
}

// Whether the old links' architectures, `served`, are still current. They are out of date if every
// module has since been compiled for others.
static bool is_current(const ArchChoice *choice, const Arches *served, bool is_pending) {
  vec_each(arch, served)
    vec_each(module, &choice->image.modules) {
      if (!module_is_device_runtime(*module) && module_serves(*module, *arch) &&
          (is_pending || is_built_for(*module, *arch)))
        return true;
    }
  return false;
}

static void warn_of_unserved(const ArchChoice *choice, Arch arch) {
  Context *ctx = choice->ctx;
  Modules lacking = {0};
  vec_each(module, &choice->image.modules) {
    if (!module_serves(*module, arch)) vec_push(ctx->arena, &lacking, *module);
  }
  Diagnostic *warning =
      report(ctx, SEVERITY_WARNING, "architecture-dropped",
             "nvcc's line asks for %s, which is left out", arch_name(ctx->arena, "sm_", arch));
  if (lacking.count)
    report_detail(ctx, warning, "there is no code for it in %s",
                  modules_text(ctx->arena, &lacking));
}

// Chooses the architectures of the old links, and those of any module that is new. If a kernel
// would have none of them, those that all the modules can serve are added.
static Image take_inherited(const ArchChoice *choice, const OldArches *old) {
  Arches arches = {0};
  add_all_wanted(choice, &old->arches, &arches);
  if (!is_current(choice, &arches, old->is_pending)) return take_own(choice, arches);
  add_own_arches(choice, &old->newcomers, &arches);
  Image image = with_useful_arches(choice, &arches, true);
  if (image.arches.count && !stranded_in(choice, &image)) return image;
  add_common_arches(choice, &arches);
  image = with_useful_arches(choice, &arches, false);
  check_chosen(choice, &image,
               "give the build's device link a -gencode for each file's architecture, or name "
               "them with --arch");
  return image;
}

Image with_arches(Context *ctx, const PlanRequest *request, const Sharing *sharing, Image image,
                  const OldArches *old) {
  if (request->for_one_gpu) {
    TargetGroups groups = target_groups(ctx->arena, request, &image.modules);
    Arch arch = request->options->arches.items[0];
    if (!choose_suffix(request, &groups, &arch)) report_unserved(ctx, &image.modules, arch);
    image.arches = (Arches){0};
    vec_push(ctx->arena, &image.arches, arch);
    return image;
  }
  ArchChoice choice = {ctx, request, sharing, with_plain_strategy(ctx->arena, image),
                       target_groups(ctx->arena, request, &image.modules)};
  if (request->options->arches.count) return take_requested(&choice);
  image = old->arches.count ? take_inherited(&choice, old) : take_own(&choice, (Arches){0});
  vec_each(arch, &old->arches) {
    if (old->is_pending && !has_number(&image.arches, arch->number))
      warn_of_unserved(&choice, *arch);
  }
  return image;
}
