// The device link. LTO-IR shows no symbols and a module's architectures may differ in theirs, so
// nvlink has the last word on what is undefined, and the link is tried again with what it learns.
#include "link/images.h"
#include "link/optimized.h"
#include "link/passes.h"

#include "plan/faults.h"
#include "plan/members.h"
#include "plan/split.h"

#include <string.h>

typedef struct Candidates {
  Modules modules;
  HostObjects objects; // For each module
  VEC(Input *) inputs;
} Candidates;

static bool add_candidates(Link *link, Input *input, bool runtime, Candidates *candidates) {
  Arena *arena = link->ctx->arena;
  if (!input->file || !input->file->sniff.has_cuda) return true;
  HostObjects objects = {0};
  if (input->file->sniff.kind == FILE_ARCHIVE) {
    HostArchive *archive = catalog_archive(&link->catalog, input->file);
    if (!archive || !catalog_relocatable_members(&link->catalog, archive, &objects)) return false;
  } else if (input->state.lazy) {
    vec_push(arena, &objects, catalog_object(&link->catalog, input->file));
  }
  vec_each(object, &objects) {
    for (size_t i = 0; *object && !(*object)->taken && i < (*object)->device.modules.count; i++) {
      Module *module = (*object)->device.modules.items[i];
      if (module_is_device_runtime(module) != runtime) continue;
      vec_push(arena, &candidates->modules, module);
      vec_push(arena, &candidates->objects, *object);
      vec_push(arena, &candidates->inputs, input);
    }
  }
  return true;
}

static bool find_candidates(Link *link, Candidates *candidates) {
  Map seen = {0};
  vec_each(input, &link->inputs.list) {
    if (link->alone || !(*input)->file || !map_add(link->ctx->arena, &seen, (*input)->file->path))
      continue;
    if (!add_candidates(link, *input, false, candidates)) return false;
  }
  return true;
}

bool untaken_modules(Link *link, Modules *modules) {
  Candidates candidates = {0};
  bool ok = find_candidates(link, &candidates);
  *modules = candidates.modules;
  return ok;
}

// The reference to its wrapper takes the member, in this selection and in the real linker's.
static bool take(Link *link, const Candidates *candidates, size_t index) {
  Selection *selection = &link->selection;
  const Module *module = candidates->modules.items[index];
  HostObject *object = candidates->objects.items[index];
  if (link->alone) return select_object(selection, object, candidates->inputs.items[index]);
  selection->for_device = true;
  select_require(selection, str_format(link->ctx->arena, WRAPPER_PREFIX "%s", module->id), NULL);
  bool ok = select_again(selection);
  selection->for_device = false;
  if (ok && !candidates->inputs.items[index]->item)
    link_note_change(link, "added %s", candidates->inputs.items[index]->file->path);
  if (!ok || object->taken) return ok;
  // Another object with this module's id is in the way.
  link_collect_modules(link);
  vec_push(link->ctx->arena, &link->plan.modules, (Module *)module);
  return report_id_clashes(link->ctx, &link->plan.modules);
}

// All that can define a device symbol, and all that must have theirs defined.
static Modules present_modules(const Link *link) {
  Modules present = {0};
  vec_each(module, &link->plan.modules) vec_push(link->ctx->arena, &present, *module);
  vec_each(module, &link->plan.passed) vec_push(link->ctx->arena, &present, *module);
  vec_each(library, &link->plan.libraries) {
    vec_each(module, &(*library)->modules) {
      if (!module_is_device_runtime(*module)) vec_push(link->ctx->arena, &present, *module);
    }
  }
  return present;
}

// A member of LTO-IR alone is known by the host stand-ins that nvcc writes for its device symbols.
static void choose_opaque(Arena *arena, const Candidates *candidates, const Strings *undefined,
                          Modules *chosen) {
  for (size_t i = 0; i < candidates->modules.count && !chosen->count; i++) {
    Module *module = candidates->modules.items[i];
    vec_each(name, undefined) {
      if (module->cubin || chosen->count || device_symbol_is_builtin(*name) ||
          !object_definition(candidates->objects.items[i], *name))
        continue;
      vec_push(arena, &module->why,
               str_format(arena, "the link needs the device symbol `%s`",
                          device_symbol_title(arena, *name)));
      vec_push(arena, chosen, module);
    }
  }
}

static bool take_from(Link *link, const Candidates *candidates, const Modules *present,
                      const Strings *undefined, bool *any) {
  Arena *arena = link->ctx->arena;
  bool assemble = false;
  vec_each(name, undefined) assemble |= !device_symbol_is_builtin(*name);
  if (!toolbox_read_symbols(&link->toolbox, &candidates->modules, assemble)) return false;
  Modules chosen = choose_members(arena, present, &candidates->modules, &link->plan.wanted);
  choose_opaque(arena, candidates, undefined, &chosen);
  size_t before = link->selection.objects.count;
  vec_each(module, &chosen) {
    size_t index = 0;
    while (candidates->modules.items[index] != *module) index++;
    if (!take(link, candidates, index)) return false;
  }
  *any = link->selection.objects.count > before;
  return true;
}

static bool runtime_candidates(Link *link, Candidates *candidates) {
  Input *input = device_runtime_input(link);
  return !input || add_candidates(link, input, true, candidates);
}

// Reading the device runtime takes longer than a small link, so it waits for a name like its own.
static bool may_need_runtime(const Link *link) {
  Arena *arena = link->ctx->arena;
  Modules linked = plan_linked_modules(arena, &link->plan);
  vec_each(module, &link->plan.modules) vec_push(arena, &linked, *module);
  Strings undefined = undefined_device_symbols(arena, &linked, &link->plan.wanted);
  vec_each(name, &undefined) {
    if (!device_symbol_is_builtin(*name) && (strstr(*name, "cuda") || strstr(*name, "cnp")))
      return true;
  }
  return false;
}

bool take_device_members(Link *link) {
  Arena *arena = link->ctx->arena;
  for (bool any = true; any;) {
    any = false;
    link_collect_modules(link);
    Modules present = present_modules(link);
    if (!toolbox_read_symbols(&link->toolbox, &present,
                              link->plan.libraries.count || link->plan.wanted.count ||
                                  split_needs_symbols(&link->plan)))
      return false;
    Strings undefined = undefined_device_symbols(arena, &present, &link->plan.wanted);
    Candidates members = {0}, runtime = {0};
    if (!undefined.count) break;
    if (!find_candidates(link, &members) || !take_from(link, &members, &present, &undefined, &any))
      return false;
    if (!any && may_need_runtime(link) &&
        (!runtime_candidates(link, &runtime) ||
         !take_from(link, &runtime, &present, &undefined, &any)))
      return false;
  }
  return true;
}

static void note_host_undefined(Link *link) {
  link->plan.host_undefined.count = 0;
  vec_each(symbol, &link->selection.needed) {
    if ((*symbol)->resolution == RESOLUTION_UNDEFINED && (*symbol)->user &&
        (*symbol)->user->kind != FILE_SHARED)
      vec_push(link->ctx->arena, &link->plan.host_undefined, (*symbol)->name);
  }
}

static bool try_link(Link *link, NvlinkFindings *findings) {
  Context *ctx = link->ctx;
  Plan *plan = &link->plan;
  *findings = (NvlinkFindings){0};
  if (!take_device_members(link)) return false;
  note_host_undefined(link);
  bool ids_differ = report_id_clashes(ctx, &plan->modules);
  const Toolkit *toolkit =
      plan->modules.count ? toolbox_toolkit(&link->toolbox) : link->toolbox.toolkit;
  if (plan->modules.count && !toolkit) return false;
  plan->oldest_arch = toolkit ? toolkit_oldest_arch(toolkit) : 0;
  if (!plan_images(ctx, plan) || !ids_differ) return report_link_failure(link, findings);
  Modules linked = plan_linked_modules(ctx->arena, plan);
  return !linked.count ||
         (toolbox_suit(&link->toolbox, &linked) && build_images(&link->toolbox, plan, findings));
}

static bool learn(Link *link, const Strings *undefined) {
  size_t before = link->plan.wanted.count;
  vec_each(name, undefined) strings_add_once(link->ctx->arena, &link->plan.wanted, *name);
  return link->plan.wanted.count > before;
}

// True if the plan lacked the device runtime, which an LTO link took by itself.
static bool take_runtime(Link *link, bool *ok) {
  Candidates runtime = {0};
  vec_each(module, &link->plan.modules) {
    if (module_is_device_runtime(*module)) return false;
  }
  *ok = runtime_candidates(link, &runtime) && runtime.modules.count && take(link, &runtime, 0);
  return *ok;
}

// A library may go without what a later link will supply, and then has no image of its own.
static bool leave_incomplete(Link *link, const NvlinkFindings *findings) {
  Context *ctx = link->ctx;
  Plan *plan = &link->plan;
  if (!link->line.shared || link->line.no_undefined || !findings->undefined.count ||
      findings->errors.count || findings->duplicates || findings->constant_overflow ||
      findings->registers.count)
    return false;
  plan->missing = findings->undefined;
  plan->images.count = plan->claims.count = plan->dropped.count = 0;
  Modules own = plan->modules;
  plan->modules = (Modules){0};
  vec_each(module, &own) {
    if (!module_is_device_runtime(*module)) vec_push(ctx->arena, &plan->modules, *module);
  }
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "incomplete-library",
                            "the device code of %s is incomplete, so it loads only with a program "
                            "or library that cuweld links to complete it",
                            link->line.output);
  vec_each(name, &plan->missing)
    report_detail(ctx, note, "it needs `%s`", device_symbol_title(ctx->arena, *name));
  return true;
}

static bool try_again(Link *link, const NvlinkFindings *findings, bool *ok) {
  if (!findings->failed) return findings->used_device_runtime && take_runtime(link, ok);
  HostReach reach = link_host_reach(link);
  return learn(link, &findings->undefined) ||
         drop_unlinkable_kernels(link->ctx, &link->plan, &reach, &findings->undefined);
}

bool link_device_code(Link *link) {
  NvlinkFindings findings;
  bool ok = true;
  do {
    if (!try_link(link, &findings)) return false;
  } while (try_again(link, &findings, &ok));
  if (!ok)
    return fail(link->ctx, "missing-tool",
                "the device code needs libcudadevrt.a, which cannot be linked");
  if (findings.failed)
    return leave_incomplete(link, &findings) || report_link_failure(link, &findings);
  vec_each(module, &link->plan.modules) {
    if ((*module)->fatbin.unknown)
      report(link->ctx, SEVERITY_NOTE, "unsupported-input",
             "%s holds a kind of device code that cuweld does not know, which is passed over",
             (*module)->name);
  }
  note_dropped_kernels(link->ctx, &link->plan);
  note_setbacks(link->ctx, &link->plan);
  report_link_warnings(link, &findings);
  return true;
}

const Plan *link_plan_optimized(Link *link) {
  Context *ctx = link->ctx;
  if (link->plan.optimize || link->plan.missing.count ||
      (!link->plan.images.count && !link->plan.passed.count))
    return NULL;
  Plan *plan = arena_copy(ctx->arena, &link->plan, sizeof *plan);
  plan->optimize = true;
  plan->images = (__typeof__(plan->images)){0};
  plan->claims = (__typeof__(plan->claims)){0};
  plan->modules = (Modules){0};
  vec_each(module, &link->plan.passed) vec_push(ctx->arena, &plan->modules, *module);
  vec_each(module, &link->plan.modules) vec_push(ctx->arena, &plan->modules, *module);
  size_t reported = ctx->diagnostics.count;
  bool ok = toolbox_read_symbols(&link->toolbox, &plan->modules, split_needs_symbols(plan)) &&
            plan_images(ctx, plan);
  diagnostics_truncate(ctx, reported);
  return ok ? plan : NULL;
}
