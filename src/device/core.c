// The loop that carries out a device link: gather the modules, make a plan, and have the back end
// build it.
//
// A device link joins modules as a host link joins objects, but its inputs do not show all that it
// needs: LTO-IR has no symbol table, and a module's symbols may differ between its architectures.
// So NVIDIA's linker has the last word on what is undefined, and the link is tried again with what
// each failure shows.
#include "device/private.h"

typedef enum NextStep { STEP_ERROR, STEP_DONE, STEP_AGAIN } NextStep;

// One try of the link: its plan, and what the back end made of that.
typedef struct LinkAttempt {
  Plan plan;
  BuiltImages built;
} LinkAttempt;

static bool try_link(Context *ctx, const DeviceRequest *request, PlanRequest *now,
                     LinkAttempt *attempt) {
  Backend *backend = request->backend;
  if (now->modules.count && (!backend->prepare(ctx, backend, &now->modules, &now->oldest_arch) ||
                             !accept_cubins_of(ctx, backend->acceptor(backend), now)))
    return false;
  *attempt = (LinkAttempt){.plan = plan_make(ctx, now)};
  attempt->plan.is_possible &= report_id_clashes(ctx, &now->modules);
  Modules linked = plan_linked_modules(ctx->arena, &attempt->plan);
  if (attempt->plan.is_possible) show_early(ctx, &attempt->plan.messages);
  return !attempt->plan.is_possible || !linked.count ||
         (backend->prepare(ctx, backend, &linked, &now->oldest_arch) &&
          backend->build(ctx, backend, &attempt->plan, &request->reach, &attempt->built));
}

// Takes the device runtime if `runtime` is set, and otherwise every archive member that shows no
// symbols. Returns STEP_DONE if there is nothing to take.
static NextStep take_all(Context *ctx, const DeviceRequest *request, bool runtime,
                         PlanRequest *now) {
  const MemberSupplier *supplier = &request->supplier;
  SpareModules spares = {0};
  if (!supplier->offer(supplier->data, runtime, &spares)) return STEP_ERROR;
  if (!runtime) spares = opaque_spares(ctx->arena, &spares);
  if (!spares.count) return STEP_DONE;
  size_t before = now->modules.count;
  if (!supplier->take(supplier->data, &spares, now)) return STEP_ERROR;
  return now->modules.count > before && gather_modules(ctx, request, &(Modules){0}, now)
             ? STEP_AGAIN
             : STEP_ERROR;
}

// An LTO link takes the device runtime from libcudadevrt.a by itself. The output must register that
// module, so this adds it to the link for another try.
static NextStep add_device_runtime(Context *ctx, const DeviceRequest *request, PlanRequest *now) {
  vec_each(module, &now->modules) {
    if (module_is_device_runtime(*module)) return STEP_DONE;
  }
  if (take_all(ctx, request, true, now) == STEP_AGAIN) return STEP_AGAIN;
  report(ctx, SEVERITY_ERROR, "missing-tool",
         "the device code needs libcudadevrt.a, which cannot be linked");
  return STEP_ERROR;
}

// Compiles each piece of PTX or LTO-IR whose symbols the plan did not know, and keeps those symbols
// for the next plan.
static bool learn_unread_symbols(Context *ctx, Backend *backend, const UnreadCodeList *unread,
                                 PlanRequest *now) {
  const Cubin **symbols = arena_array(ctx->arena, const Cubin *, unread->count);
  if (!backend->compile_alone(ctx, backend, unread, symbols)) return false;
  vec_each(code, unread) keep_entry_symbols(ctx->arena, now, code->entry, symbols[code_at]);
  return true;
}

// Records the targets that lacked an instruction of the code, so that the next plan gives them an
// `f` or `a` suffix. LTO-IR may hold instructions that only such a target has, and nothing shows
// that until it is compiled. Returns whether there is a new target to try.
static bool learn_lacking_targets(Arena *arena, const LinkAttempt *attempt, PlanRequest *now) {
  size_t before = now->lacking_targets.count;
  vec_each(image, &attempt->plan.images)
    vec_each(target, &image->arches) {
      Arch next = *target;
      if (findings_lack_instruction(&attempt->built.findings, *target) && arch_narrow(&next))
        arches_add(arena, &now->lacking_targets, *target);
    }
  return now->lacking_targets.count > before;
}

// Decides from one try whether another is worthwhile, and changes `now` for it. The loop ends,
// because each change adds to a list that can grow only so far.
static NextStep learn_from(Context *ctx, const DeviceRequest *request, const LinkAttempt *attempt,
                           PlanRequest *now) {
  const ToolFindings *findings = &attempt->built.findings;
  if (!findings->failed)
    return findings->used_device_runtime ? add_device_runtime(ctx, request, now) : STEP_DONE;
  if (learn_lacking_targets(ctx->arena, attempt, now)) return STEP_AGAIN;
  if (!findings->undefined.count) {
    // nvcc's link leaves out everything that nothing refers to, so it may have been within a limit
    // that this link exceeds. The next try leaves those symbols out too.
    if (!request->replaces_nvcc || !findings_pass_a_limit(findings)) return STEP_DONE;
    now->dropped = unreached_symbols(ctx->arena, &attempt->plan, &request->reach);
    return now->dropped.count > attempt->plan.dropped.count ? STEP_AGAIN : STEP_DONE;
  }
  // First, the plan may have been made without knowing some symbols.
  if (attempt->plan.unread.count && request->backend->compile_alone)
    return learn_unread_symbols(ctx, request->backend, &attempt->plan.unread, now) ? STEP_AGAIN
                                                                                   : STEP_ERROR;
  // Next, an archive member or a shared library may define what is missing.
  size_t wanted = now->wanted.count, modules = now->modules.count;
  vec_each(name, &findings->undefined) strings_add_once(ctx->arena, &now->wanted, *name);
  Modules linked = plan_linked_modules(ctx->arena, &attempt->plan);
  if (!gather_modules(ctx, request, &linked, now)) return STEP_ERROR;
  bool changes_plan =
      now->wanted.count > wanted && (now->libraries.count || attempt->plan.images.count > 1);
  if (changes_plan || now->modules.count > modules) return STEP_AGAIN;
  // Then, the missing symbols may be needed only by kernels that nothing can launch, which are
  // dropped.
  now->dropped =
      unlinkable_kernels(ctx->arena, &attempt->plan, &request->reach, &findings->undefined);
  if (now->dropped.count > attempt->plan.dropped.count) return STEP_AGAIN;
  // Last, an archive member that shows no symbols may define them.
  return take_all(ctx, request, false, now);
}

static bool lacks_only_symbols(const ToolFindings *findings) {
  return findings->undefined.count && !findings->errors.count && !findings->duplicates.count &&
         !findings->mismatched.count && !findings_pass_a_limit(findings);
}

DeviceResult device_link(Context *ctx, const DeviceRequest *request) {
  PlanRequest now = request->start;
  now.reach = request->reach;
  now.symbols = arena_new(ctx->arena, Map);
  LinkAttempt attempt = {0};
  NextStep step = gather_modules(ctx, request, &(Modules){0}, &now) ? STEP_AGAIN : STEP_ERROR;
  while (step == STEP_AGAIN)
    step = try_link(ctx, request, &now, &attempt) ? learn_from(ctx, request, &attempt, &now)
                                                  : STEP_ERROR;
  Plan plan = attempt.plan;
  const ToolFindings *findings = &attempt.built.findings;
  if (step == STEP_DONE && request->may_be_incomplete && lacks_only_symbols(findings))
    return (DeviceResult){true, .plan = plan_leave_incomplete(ctx, &plan, &findings->undefined)};
  report_all(ctx, &plan.messages);
  if (step == STEP_ERROR) return (DeviceResult){false, .plan = plan};
  if (!plan.is_possible || findings->failed) {
    bool only_duplicates = report_failed_link(ctx, request, &plan, findings);
    return (DeviceResult){false, plan, plan.is_possible && only_duplicates};
  }
  plan.images = attempt.built.images;
  report_finished_link(ctx, request->backend, &plan, &attempt.built);
  return (DeviceResult){true, .plan = plan};
}
