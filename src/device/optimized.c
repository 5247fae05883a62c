// The plain link is run first. It tells of the user's faults before any time is spent, gives the
// warnings, shows which weak definitions count, and is what the result is held to.
#include "device/optimized.h"

#include "device/attempt.h"
#include "device/lto_check.h"
#include "device/owners.h"
#include "device/pack.h"
#include "plan/strategy.h"

enum { REMARKS_SHOWN = 4 };

// An image with one outcome for each of its architectures.
typedef struct Job {
  Image *image;
  TargetResults outcomes;
  bool is_promising;
} Job;

static Job job_of(Context *ctx, const Plan *plan, Image *image) {
  Job job = {image, .is_promising = is_forced_to_ptx(image)};
  vec_each(arch, &image->arches) {
    Target target = target_open(ctx, plan, image, *arch);
    TargetResult outcome = {.target = arena_copy(ctx->arena, &target, sizeof target)};
    job.is_promising |= target_may_gain(&target);
    vec_push(ctx->arena, &job.outcomes, arena_copy(ctx->arena, &outcome, sizeof outcome));
  }
  return job;
}

// Inlining may bring a kernel back within a limit, but mends no other fault.
static bool is_beyond_help(const Findings *plain) {
  return plain->failed && (!findings_pass_a_limit(plain) || plain->undefined.count ||
                           plain->duplicates.count || plain->mismatched.count);
}

static bool build_targets(Context *ctx, Toolbox *toolbox, const TargetResults *outcomes) {
  VEC(Target *) targets = {0};
  vec_each(outcome, outcomes) vec_push(ctx->arena, &targets, (*outcome)->target);
  if (!targets_link_plainly(ctx, toolbox, targets.items, targets.count)) return false;
  TargetResults hopeful = {0};
  vec_each(outcome, outcomes) {
    Target *target = (*outcome)->target;
    bool needs_all = is_forced_to_ptx(target->image) || target_is_hurt(target);
    if (is_beyond_help(&target->plain.findings) || !(needs_all || target_may_gain(target)))
      continue;
    if (!target_list_modules(ctx, target, needs_all)) return false;
    target_find_owners(ctx, target);
    vec_push(ctx->arena, &hopeful, *outcome);
  }
  return attempt_targets(ctx, toolbox, &hopeful);
}

static const char *gains_text(Arena *arena, const TargetResult *outcome) {
  Gains sum = {0};
  vec_each(part, &outcome->parts) {
    sum.inlined += (*part)->result.gains.inlined;
    sum.promoted += (*part)->result.gains.promoted;
    sum.unrolled += (*part)->result.gains.unrolled;
  }
  return str_format(
      arena, "%s inlined, %s moved to registers, %s unrolled, %s",
      count_text(arena, sum.inlined, "call"), count_text(arena, sum.promoted, "stack slot"),
      count_text(arena, sum.unrolled, "loop"),
      outcome->is_whole ? "assembled as a whole program"
                        : str_format(arena, "assembled in %s, then linked",
                                     count_text(arena, outcome->parts.count, "part")));
}

static bool calls_indirectly(const Cubin *cubin) {
  for (size_t i = 0; cubin && i < cubin->symbols.count; i++)
    if (cubin->symbols.items[i]->calls_indirectly) return true;
  return false;
}

static void add_module_setbacks(Arena *arena, const TargetResult *outcome, Strings *setbacks) {
  bool is_whole = outcome->is_whole && outcome->parts.count;
  vec_each(module, &outcome->target->modules) {
    const char *name = module->module->name;
    if (module->problem)
      strings_add_once(arena, setbacks,
                       str_format(arena, "%s is linked as it is: %s", name, module->problem));
    if (module->is_hurt && !is_whole && !outcome->target->plain.findings.failed)
      strings_add_once(
          arena, setbacks,
          str_format(arena,
                     "%s uses setmaxnreg or wgmma, which have their full effect only in a "
                     "whole program, and this image cannot be assembled as one",
                     name));
  }
}

static void add_remarks(Arena *arena, const TargetResult *outcome, Strings *remarks) {
  const Target *target = outcome->target;
  const char *options = NULL;
  vec_each(module, &target->modules) {
    const char *obstacle = ptx_path_obstacle(arena, module->module, target->arch);
    if (obstacle && !image_uses_lto(target->image, module_at, target->arch))
      strings_add_once(arena, remarks, str_format(arena, "%s %s", module->module->name, obstacle));
    if (!module->ptx) continue;
    if (options && !str_equal(options, module->options))
      strings_add_once(arena, remarks, "modules with other ptxas options are kept apart");
    options = module->options;
    if (!outcome->is_whole && calls_indirectly(module->cubin))
      strings_add_once(arena, remarks, INDIRECT_CALLS_REASON);
  }
}

static void describe(Arena *arena, const Job *job) {
  Image *image = job->image;
  Strings remarks = {0}, words = {0};
  const char *gains = NULL;
  vec_each(outcome, &job->outcomes) {
    if ((*outcome)->parts.count) gains = gains_text(arena, *outcome);
    add_remarks(arena, *outcome, &remarks);
    add_module_setbacks(arena, *outcome, &image->setbacks);
  }
  vec_each(setback, &image->setbacks) strings_add_once(arena, &remarks, *setback);
  vec_each(outcome, &job->outcomes) strings_extend(arena, &image->setbacks, &(*outcome)->setbacks);
  if (image->strategy == STRATEGY_PTX && !gains) {
    image->strategy = STRATEGY_PLAIN;
    image->reason = "no call could be inlined";
  }
  vec_push(arena, &words, image->reason);
  if (gains) vec_push(arena, &words, gains);
  if (remarks.count > REMARKS_SHOWN) remarks.count = REMARKS_SHOWN;
  strings_extend(arena, &words, &remarks);
  image->reason = strings_join(arena, &words, "; ");
}

static void fall_back(Arena *arena, Image *image, const char *why) {
  image->reason =
      str_format(arena, "the %s strategy failed: %s", strategy_name(image->strategy), why);
  image->strategy = STRATEGY_PLAIN;
  image->code = NULL;
  image->setbacks = (Strings){0};
  vec_push(arena, &image->setbacks,
           str_format(arena, "the plain link is used, since %s", image->reason));
}

// An image whose plain link is needed and has failed is left without code, for that to be reported.
static void finish_image(Context *ctx, const Plan *plan, const Job *job, const char *failure,
                         Findings *findings) {
  Image *image = job->image;
  Span *code = arena_array(ctx->arena, Span, image->arches.count);
  Findings said = {0};
  vec_each(each, &job->outcomes) {
    const TargetResult *outcome = *each;
    const NvlinkRun *plain = &outcome->target->plain;
    if (outcome->failure) failure = outcome->failure;
    if (!outcome->parts.count && plain->findings.failed) return;
    code[each_at] = outcome->parts.count ? outcome->cubin : plain->output;
    findings_add(ctx->arena, &said,
                 plain->findings.failed ? &outcome->link.findings : &plain->findings);
  }
  image->code = code;
  Context *check = context_aside(ctx);
  if (!failure && !image_pack(check, plan, image)) failure = check->diagnostics.items[0]->message;
  if (failure) {
    fall_back(ctx->arena, image, failure);
    return;
  }
  describe(ctx->arena, job);
  findings_add(ctx->arena, findings, &said);
}

static const char *failure_in(const Context *aside) {
  return aside->diagnostics.count ? aside->diagnostics.items[0]->message : "it was interrupted";
}

Built build_optimized(Context *ctx, Toolbox *toolbox, const Plan *plan) {
  Built built = {0};
  VEC(Job) jobs = {0};
  TargetResults all = {0};
  // A tool that is missing or crashes is an error only if the plain link needs it too.
  Context *aside = context_aside(ctx);
  vec_each(image, &plan->images) vec_push(ctx->arena, &built.images, *image);
  vec_each(image, &built.images) {
    image->setbacks.capacity = 0; // The plan's own list is copied before it grows
    if (!options_optimize(image->options)) continue;
    if (!restrain_lto(aside, toolbox, plan, image)) fall_back(ctx->arena, image, failure_in(aside));
    if (image->strategy == STRATEGY_PLAIN) continue;
    Job job = job_of(aside, plan, image);
    if (!job.is_promising) {
      describe(ctx->arena, &job);
      continue;
    }
    vec_push(ctx->arena, &jobs, job);
    vec_each(outcome, &job.outcomes) vec_push(ctx->arena, &all, *outcome);
  }
  const char *failure = build_targets(aside, toolbox, &all) ? NULL : failure_in(aside);
  vec_each(job, &jobs) finish_image(ctx, plan, job, failure, &built.findings);
  return built;
}
