// The device link. LTO-IR shows no symbols and a module's architectures may differ in theirs, so
// nvlink has the last word on what is undefined, and the link is tried again with what it learns.
#include "link/images.h"
#include "link/optimized.h"
#include "link/passes.h"

#include "plan/faults.h"
#include "plan/split.h"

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
  if (!findings->failed) return findings->used_device_runtime && take_device_runtime(link, ok);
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
