#include "plan/planner.h"

#include "plan/cub.h"
#include "plan/inherit.h"
#include "plan/lto.h"
#include "plan/share.h"
#include "plan/split.h"

Plan plan_make(Context *job, const PlanRequest *request) {
  Context *ctx = context_aside(job);
  Plan plan = {request->modules, .dropped = request->dropped};
  Modules modules = plan_sharing(ctx, request, &plan.sharing);
  Images wholes = modules.count ? images_by_heritage(ctx, request, &modules) : (Images){0};
  vec_each(whole, &wholes) {
    Images parts = split_image(ctx, request, whole);
    vec_each(part, &parts)
      vec_push(ctx->arena, &plan.images, with_lto_options(ctx, request, *part));
  }
  vec_each(image, &plan.images) report_misled_cub(ctx, image, &plan.sharing);
  plan.is_possible = !error_count(ctx);
  plan.messages = ctx->diagnostics;
  return plan;
}

// The link that completes it brings its own device runtime.
Plan plan_leave_incomplete(Context *ctx, const Plan *plan, const Strings *missing) {
  Plan left = {.missing = *missing, .is_possible = true};
  left.sharing = (Sharing){plan->sharing.uses, .shadows = plan->sharing.shadows};
  vec_each(module, &plan->modules) {
    if (!module_is_device_runtime(*module)) vec_push(ctx->arena, &left.modules, *module);
  }
  return left;
}
