// Makes the output of `cuweld dlink -ptx`: one PTX file for all the modules, as OptiX wants it.
#include "whole/private.h"

static bool cannot_merge(Context *ctx, const char *why) {
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "unsupported-input", "cannot write merged PTX: %s", why),
             "compile every file with `nvcc -rdc=true -ptx`, and without -G");
  return false;
}

static bool take_module(Context *ctx, Target *target, const Module *module) {
  TargetModule own = {module, .ptx = module_ptx_to_optimize(module, target->arch)};
  if (module_is_device_runtime(module))
    own.ptx = NULL;
  else if (!own.ptx)
    return cannot_merge(ctx, str_format(ctx->arena, "%s has no PTX for %s", module->name,
                                        arch_name(ctx->arena, "sm_", target->arch)));
  Codegen codegen = codegen_of_module(ctx->arena, module);
  if (own.ptx && (codegen.ptxas.count || codegen.registers))
    report(ctx, SEVERITY_WARNING, "options-differ", "PTX cannot keep the options for ptxas of %s",
           module->name);
  vec_push(ctx->arena, &target->modules, own);
  return true;
}

static bool all_understood(Context *ctx, const Target *target) {
  vec_each(module, &target->modules) {
    if (module->problem)
      return cannot_merge(ctx, str_format(ctx->arena, "%s is not understood: %s",
                                          module->module->name, module->problem));
  }
  return true;
}

// Merges and optimises the modules as one open part. Whoever loads the PTX may call any of its
// functions, and may define those that it lacks.
static bool merge(Context *ctx, ToolRunner *tool_runner, const Plan *plan, Image *image, Arch arch,
                  Span *text) {
  Target target = {plan, &(HostReach){0}, image, arch, .is_open = true};
  vec_each(module, &image->modules) {
    if (!take_module(ctx, &target, *module)) return false;
  }
  if (!target_list_modules(ctx, &target) || !all_understood(ctx, &target)) return false;
  Part *part = part_of_everything(ctx->arena, summary_of(ctx->arena, &target));
  if (!parts_optimize(ctx, &(PartCompiler){.tool_runner = tool_runner}, &(PartList){&part, 1, 1}))
    return false;
  *text = part->result.text;
  if (!part->result.problem) return true;
  if (part->result.culprit != SIZE_MAX) blame_module(ctx, &target, &part->result);
  return all_understood(ctx, &target) &&
         cannot_merge(ctx,
                      str_format(ctx->arena, "its PTX cannot be merged: %s", part->result.problem));
}

bool build_merged_ptx(Context *ctx, ToolRunner *tool_runner, const Plan *plan, BuiltImages *built) {
  Image image = plan->images.items[0];
  Arch arch = *vec_last(&image.arches);
  NvlinkRun run = nvlink_plain_run(ctx->arena, plan, &image, arch), *runs = &run;
  bool all_lto = true, all_ptx = options_optimize(tool_runner->options);
  vec_each(module, &image.modules) {
    if (module_is_device_runtime(*module)) continue;
    all_lto &= image_uses_lto(&image, module_at, arch);
    all_ptx &= module_entry(*module, CODE_PTX, arch) != NULL;
  }
  run.makes_ptx = true;
  if (all_lto && !all_ptx ? !nvlink_run(ctx, tool_runner, &runs, 1)
                          : !merge(ctx, tool_runner, plan, &image, arch, &run.output))
    return false;
  image.code = arena_copy(ctx->arena, &run.output, sizeof run.output);
  *built = (BuiltImages){.findings = run.findings};
  vec_push(ctx->arena, &built->images, image);
  return true;
}
