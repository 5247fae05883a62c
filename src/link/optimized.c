// An image whose modules all merge, and then need nothing more, is assembled as a whole program.
// Otherwise each batch is assembled as one relocatable module and linked with the rest, so that a
// kernel whose calls were all inlined is as fast there as anywhere.
#include "link/optimized.h"

#include "link/images.h"
#include "link/target.h"
#include "plan/split.h"

#include <inttypes.h>

enum { REMARKS_SHOWN = 4 };

static bool can_be_whole(const Toolbox *toolbox, const Plan *plan, const Batch *batch) {
  bool is_forced = str_equal(plan->forced, strategy_name(STRATEGY_PTX));
  return batch->modules.count == batch->image->modules.count && !batch->needs_link &&
         (is_forced || !batch->calls_indirectly) && !toolbox->options->nvlink.count;
}

static Target plan_target(Toolbox *toolbox, const Plan *plan, Image *image, Arch arch,
                          Strings *remarks) {
  Arena *arena = toolbox->ctx->arena;
  Target target = {image, arch, .is_pending = true};
  Batches batches = batches_of(arena, image, arch, remarks);
  if (batches.count > 1)
    strings_add_once(arena, remarks, "modules with other ptxas options are kept apart");
  vec_each(batch, &batches) {
    batch_optimize(toolbox, batch);
    vec_each(setback, &batch->setbacks) {
      strings_add_once(arena, &image->setbacks, *setback);
      strings_add_once(arena, remarks, *setback);
    }
    vec_each(function, &batch->left_alone) trace(toolbox->ctx, "left as it is: %s", *function);
    target.is_whole = batch->text.size && can_be_whole(toolbox, plan, batch);
    if (batch->calls_indirectly && !target.is_whole)
      strings_add_once(arena, remarks, INDIRECT_CALLS_REASON);
    if (target.is_whole || batch->inlined) vec_push(arena, &target.batches, *batch);
  }
  return target;
}

static const char *counted(Arena *arena, uint64_t count, const char *noun) {
  return str_format(arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *gains_text(Arena *arena, const Target *target) {
  Batch sum = {0};
  vec_each(batch, &target->batches) {
    sum.inlined += batch->inlined;
    sum.promoted += batch->promoted;
    sum.unrolled += batch->unrolled;
  }
  return str_format(arena, "%s inlined, %s moved to registers, %s unrolled, %s",
                    counted(arena, sum.inlined, "call"), counted(arena, sum.promoted, "stack slot"),
                    counted(arena, sum.unrolled, "loop"),
                    target->is_whole ? "assembled as a whole program" : "then linked");
}

static void plan_targets(Toolbox *toolbox, const Plan *plan, Image *image, Targets *targets) {
  Arena *arena = toolbox->ctx->arena;
  Strings remarks = {0}, parts = {0};
  const char *gains = NULL;
  size_t first = targets->count;
  vec_each(arch, &image->arches) {
    Target target = plan_target(toolbox, plan, image, *arch, &remarks);
    if (target.batches.count) gains = gains_text(arena, &target);
    vec_push(arena, targets, target);
  }
  if (image->strategy == STRATEGY_PTX && !gains) {
    image->strategy = STRATEGY_PLAIN;
    image->reason = "no call could be inlined";
    targets->count = first;
  }
  vec_push(arena, &parts, image->reason);
  if (gains) vec_push(arena, &parts, gains);
  if (remarks.count > REMARKS_SHOWN) remarks.count = REMARKS_SHOWN;
  strings_extend(arena, &parts, &remarks);
  image->reason = strings_join(arena, &parts, "; ");
}

static void fall_back(Arena *arena, Image *image, const char *why) {
  image->reason =
      str_format(arena, "the %s strategy failed: %s", strategy_name(image->strategy), why);
  image->strategy = STRATEGY_PLAIN;
  image->setbacks = (Strings){0};
  vec_push(arena, &image->setbacks,
           str_format(arena, "the plain link is used, since %s", image->reason));
}

// `targets` are the image's own, one for each architecture.
static void finish_image(Toolbox *toolbox, const Plan *plan, const Target *targets,
                         NvlinkFindings *findings) {
  Context *ctx = toolbox->ctx;
  Image *image = targets->image;
  Span *cubins = arena_array(ctx->arena, Span, image->arches.count);
  const char *failure = NULL;
  for (size_t i = 0; i < image->arches.count; i++) {
    cubins[i] = targets[i].cubin;
    if (targets[i].failure) failure = targets[i].failure;
  }
  size_t diagnostics = ctx->diagnostics.count;
  if (!failure && !image_pack(ctx, plan, image, cubins, user_chose_kernels(toolbox))) {
    failure = ctx->diagnostics.count > diagnostics ? ctx->diagnostics.items[diagnostics]->message
                                                   : "code was lost";
    diagnostics_truncate(ctx, diagnostics);
  }
  if (failure) fall_back(ctx->arena, image, failure);
  for (size_t i = 0; !failure && i < image->arches.count; i++)
    if (!targets[i].is_whole)
      nvlink_read_log(ctx->arena, &targets[i].request, &targets[i].link, findings);
}

bool build_optimized_images(Toolbox *toolbox, Plan *plan, NvlinkFindings *findings) {
  Targets targets = {0};
  vec_each(image, &plan->images) {
    if (image->strategy != STRATEGY_PLAIN) plan_targets(toolbox, plan, image, &targets);
  }
  targets_build(toolbox, plan, &targets);
  keep_block_sizes(toolbox, plan, &targets);
  for (size_t at = 0; at < targets.count; at += targets.items[at].image->arches.count)
    finish_image(toolbox, plan, &targets.items[at], findings);
  return !context_interrupted(toolbox->ctx);
}

void note_setbacks(Context *ctx, const Plan *plan) {
  vec_each(image, &plan->images)
    vec_each(setback, &image->setbacks) {
      report(ctx, SEVERITY_NOTE, "not-optimized", "-O on %s: %s",
             modules_text(ctx->arena, &image->modules), *setback);
    }
}
