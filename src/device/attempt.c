#include "device/attempt.h"

#include "device/cut.h"
#include "device/launches.h"
#include "optimize/ptx.h"
#include "plan/strategy.h"

// A line number in an excerpt means nothing to the user, so the module's own text is read for it.
void blame_module(Context *ctx, Target *target, const PartResult *result) {
  TargetModule *module = &target->modules.items[result->culprit];
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  Ptx ptx = {.arena = &scratch};
  Span text;
  if (fatbin_unpack(ctx, &scratch, module->module->name, module->ptx, &text)) ptx_parse(&ptx, text);
  module->problem = str_copy(ctx->arena, ptx.problem ? ptx.problem : result->problem);
  module->listing = NULL;
  arena_free(&scratch);
}

// True if the parts must be cut again, or if the outcome has failed.
static bool find_problems(Context *ctx, TargetResult *outcome, const PartList *parts) {
  vec_each(each, parts) {
    const PartResult *result = &(*each)->result;
    if (!result->problem) continue;
    if (result->culprit != SIZE_MAX)
      blame_module(ctx, outcome->target, result);
    else if ((*each)->kind == PART_WHOLE)
      target_must_link(outcome->target);
    else
      outcome->failure = str_format(ctx->arena, "its PTX cannot be merged: %s", result->problem);
    return true;
  }
  return false;
}

// Whole-program code can make virtual calls twice as slow.
static bool is_worth_being_whole(const Part *part) {
  bool is_wanted = is_forced_to_ptx(part->target->image) || target_is_hurt(part->target);
  return !part->result.needs_link &&
         (is_wanted || (part_gains(part) && !part->result.calls_indirectly));
}

typedef enum Cutting { CUT_DONE, CUT_AGAIN, CUT_INTERRUPTED } Cutting;

static Cutting cut_once(Context *ctx, Workshop *workshop, TargetResult *outcome) {
  Arena *arena = ctx->arena;
  PtxCatalog catalog = catalog_of(arena, outcome->target);
  PartList tried = {0};
  outcome->parts = (PartList){0};
  outcome->is_whole = suits_whole_program(&catalog);
  if (outcome->is_whole)
    vec_push(arena, &tried, part_of_everything(arena, &catalog, PART_WHOLE));
  else
    tried = cut_promising_parts(arena, &catalog);
  if (!workshop_optimize(ctx, workshop, &tried)) return CUT_INTERRUPTED;
  if (find_problems(ctx, outcome, &tried)) return CUT_AGAIN;
  vec_each(part, &tried) {
    vec_each(function, &(*part)->result.left_alone) trace(ctx, "left as it is: %s", *function);
    if (outcome->is_whole ? is_worth_being_whole(*part) : part_gains(*part))
      vec_push(arena, &outcome->parts, *part);
  }
  if (outcome->is_whole) {
    if (!outcome->parts.count) target_must_link(outcome->target);
    return outcome->parts.count ? CUT_DONE : CUT_AGAIN;
  }
  PartList rest = cut_plain_parts(arena, &catalog, &outcome->parts);
  if (!workshop_optimize(ctx, workshop, &rest)) return CUT_INTERRUPTED;
  vec_each(part, &rest) vec_push(arena, &outcome->parts, *part);
  return find_problems(ctx, outcome, &rest) ? CUT_AGAIN : CUT_DONE;
}

// A module's parts take its place, since nvlink goes by the order for weak variables.
static NvlinkRun link_of(Arena *arena, const TargetResult *outcome, const ToolJob **jobs) {
  const Target *target = outcome->target;
  NvlinkRun run = target->plain;
  run.pieces.count = run.pieces.capacity = 0;
  vec_each(piece, &target->plain.pieces) {
    size_t before = run.pieces.count;
    vec_each(part, &outcome->parts) {
      FatbinEntry entry = {CODE_CUBIN, target->arch, .payload = jobs[part_at]->output};
      if ((*part)->module == piece_at)
        vec_push(arena, &run.pieces, (LinkPiece){piece->module, .entry = entry});
    }
    if (run.pieces.count == before) vec_push(arena, &run.pieces, *piece);
  }
  return run;
}

// False if ptxas has refused a part. A whole program is then tried as parts.
static bool take_jobs(Context *ctx, TargetResult *outcome, const ToolJob **jobs, Trial *trial) {
  Findings findings = {0};
  vec_each(part, &outcome->parts)
    log_read(ctx->arena, jobs[part_at]->log, jobs[part_at]->succeeded, &findings);
  if (findings.failed && outcome->is_whole)
    target_must_link(outcome->target);
  else if (findings.failed)
    outcome->failure = findings_cause(&findings);
  else if (outcome->is_whole)
    *trial = (Trial){true, jobs[0]->output, .ptxas_log = jobs[0]->log};
  else
    outcome->link = link_of(ctx->arena, outcome, jobs);
  return !findings.failed;
}

// True if the outcome is final.
static bool judge(Context *ctx, TargetResult *outcome, Trial trial) {
  const NvlinkRun *link = &outcome->link;
  if (!outcome->is_whole)
    trial = (Trial){.cubin = link->findings.failed ? (Span){0} : link->output,
                    .linked = &link->findings};
  outcome->cubin = trial.cubin;
  return judge_launches(ctx, outcome->target, &trial, &outcome->setbacks, &outcome->failure) !=
         JUDGED_RESTRAINED;
}

// Assembles, links and judges each, and adds those that need another try to `again`.
static bool build(Context *ctx, Workshop *workshop, const TargetResults *outcomes,
                  TargetResults *again) {
  Arena *arena = ctx->arena;
  PartList all = {0};
  vec_each(outcome, outcomes)
    vec_each(part, &(*outcome)->parts) vec_push(arena, &all, *part);
  const ToolJob **jobs = workshop_assemble(ctx, workshop, &all);
  if (!jobs) return false;
  Trial *trials = arena_array(arena, Trial, outcomes->count);
  bool *is_assembled = arena_array(arena, bool, outcomes->count);
  VEC(NvlinkRun *) links = {0};
  vec_each(each, outcomes) {
    is_assembled[each_at] = take_jobs(ctx, *each, jobs, &trials[each_at]);
    jobs += (*each)->parts.count;
    if (is_assembled[each_at] && !(*each)->is_whole) vec_push(arena, &links, &(*each)->link);
  }
  if (!nvlink_run(ctx, workshop->toolbox, links.items, links.count)) return false;
  vec_each(each, outcomes) {
    if (is_assembled[each_at] ? !judge(ctx, *each, trials[each_at]) : !(*each)->failure)
      vec_push(arena, again, *each);
  }
  return true;
}

// Each further try has a restraint more, so there is an end to them.
bool attempt_targets(Context *ctx, Toolbox *toolbox, const TargetResults *outcomes) {
  Workshop workshop = {.toolbox = toolbox};
  for (TargetResults open = *outcomes; open.count;) {
    TargetResults cut = {0};
    vec_each(each, &open) {
      Cutting cutting = CUT_AGAIN;
      while (cutting == CUT_AGAIN && !(*each)->failure) cutting = cut_once(ctx, &workshop, *each);
      if (cutting == CUT_INTERRUPTED) return false;
      if ((*each)->parts.count && !(*each)->failure) vec_push(ctx->arena, &cut, *each);
    }
    open = (TargetResults){0};
    if (!build(ctx, &workshop, &cut, &open)) return false;
  }
  return true;
}
