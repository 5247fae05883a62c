// The `whole` room does -O's work on a link. It gives each kernel the code that it would have had
// without -dc. It runs the plain link, sums up the whole program, cuts it into parts for the room
// `optimize` and for ptxas, links those, and holds the result to the plain link's launches.
// rounds.c has the one loop, and docs/optimize.md the design.
#include "whole/private.h"

static bool build(Context *ctx, Backend *self, const Plan *plan, const HostReach *reach,
                  BuiltImages *built) {
  ToolRunner *tool_runner = &((ToolBackend *)self)->tool_runner;
  // Under -O a failure to run ptxas only leads to the plain link, which would hide a mistyped name.
  if (options_optimize(tool_runner->options) &&
      !launcher_add_words(ctx, tool_runner->options, &(Strings){0}))
    return false;
  if (tool_runner->options->product == PRODUCT_PTX)
    return build_merged_ptx(ctx, tool_runner, plan, built);
  *built = build_optimized(ctx, tool_runner, plan, reach);
  if (context_interrupted(ctx) || !link_plainly(ctx, tool_runner, plan, built)) return false;
  // Only the tools are to see the modules in -O's own order.
  vec_each(image, &built->images) {
    image->modules = plan->images.items[image_at].modules;
    image->apart = plan->images.items[image_at].apart;
  }
  trace_images(ctx, &built->images);
  Context *aside = context_aside(ctx);
  note_shortfalls(aside, &built->images);
  built->messages = aside->diagnostics;
  return true;
}

ToolBackend optimizing_tools_open(Context *ctx, const LinkOptions *options) {
  ToolBackend tools = tools_open(ctx, options);
  tools.backend.build = build;
  return tools;
}
