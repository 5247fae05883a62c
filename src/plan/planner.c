// Makes a plan from a request. The steps are: decide which modules of libraries are needed
// (share.c), divide the modules as the old links had them (old_link_images.c) and choose the
// architectures (arches.c), split each image further and choose its strategy (split.c), and then
// settle its LTO options (lto.c) and what it lacks for each architecture (gaps.c).
#include "plan/private.h"

// Returns the code whose unknown symbols may have misled the plan. They can change the gaps of an
// image, which modules share an image, or which library's modules are taken.
static UnreadCodeList find_unread(Arena *arena, const PlanRequest *request, const Plan *plan) {
  UnreadCodeList unread = {0};
  vec_each(image, &plan->images) {
    want_symbols_of_gaps(arena, request, image, &unread);
    for (size_t i = 0; plan->images.count > 1 && i < image->modules.count; i++)
      want_module_symbols(arena, request, image->modules.items[i], &unread);
  }
  vec_each(library, &request->libraries)
    vec_each(module, &(*library)->modules) {
      if (!module_is_device_runtime(*module)) want_module_symbols(arena, request, *module, &unread);
    }
  return unread;
}

Plan plan_make(Context *job, const PlanRequest *given) {
  Context *ctx = context_aside(job);
  PlanRequest *request = arena_copy(ctx->arena, given, sizeof *given);
  if (!request->symbols) request->symbols = arena_new(ctx->arena, Map);
  Plan plan = {request->modules, .dropped = request->dropped};
  Modules modules = plan_sharing(ctx, request, &plan.sharing);
  Images wholes =
      modules.count ? images_by_inherited(ctx, request, &plan.sharing, &modules) : (Images){0};
  report_unmet_arches(ctx, request, &wholes);
  vec_each(whole, &wholes) {
    Images pieces = split_image(ctx, request, whole);
    vec_each(piece, &pieces) {
      Image image = with_lto_options(ctx, request, *piece);
      vec_push(ctx->arena, &plan.images, with_gaps(ctx, request, image));
    }
  }
  plan.unread = find_unread(ctx->arena, request, &plan);
  vec_each(image, &plan.images) report_misled_cub(ctx, image, &plan.sharing);
  vec_each(image, &plan.images) warn_of_partial_lto(ctx, image);
  plan.is_possible = !error_count(ctx);
  plan.messages = ctx->diagnostics;
  return plan;
}

// The device runtime is left out, since the link that completes the output brings its own.
Plan plan_leave_incomplete(Context *ctx, const Plan *plan, const Strings *missing) {
  Plan left = {.missing = *missing, .is_possible = true};
  left.sharing = (Sharing){plan->sharing.uses, .shadows = plan->sharing.shadows};
  vec_each(module, &plan->modules) {
    if (!module_is_device_runtime(*module)) vec_push(ctx->arena, &left.modules, *module);
  }
  return left;
}
