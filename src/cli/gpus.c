// Reads the values of the option --gpu, which `cuweld inspect` and `cuweld shrink` share.
#include "cli/cli.h"

#include <stdlib.h>

// Adds the architectures of this machine's GPUs, for the value `native`.
static bool add_native(Context *ctx, GpuList *list) {
  Gpu *gpu = gpu_open(ctx);
  GpuNumbers numbers = {0};
  if (!gpu || !gpu_all_architectures(gpu, &numbers)) return false;
  vec_each(number, &numbers) {
    arches_add(ctx->arena, &list->gpus, (Arch){*number, 0});
    if (list->native_has_ptx) arches_add(ctx->arena, &list->with_ptx, (Arch){*number, 0});
  }
  return true;
}

int gpus_resolve(Cli *cli, const Strings *values, GpuList *list) {
  Context *ctx = cli->ctx;
  vec_each(value, values) {
    const char *bad = gpu_names_parse(ctx->arena, *value, list);
    if (!bad) continue;
    Diagnostic *mistake = report(
        ctx, SEVERITY_ERROR, "usage",
        "--gpu: `%s` is not an architecture such as 90, sm_90a or 8.6, nor a GPU that cuweld knows",
        bad);
    report_detail(ctx, mistake,
                  "give a model's whole name, in quotes if it has spaces: H100, 'RTX 4090', "
                  "'RTX 6000 Ada'; or `native`");
    report_fix(ctx, mistake,
               "give the number that `nvidia-smi --query-gpu=compute_cap --format=csv` prints");
    return EXIT_USAGE;
  }
  if (!list->has_native || add_native(ctx, list)) return EXIT_SUCCESS;
  report_fix(ctx, *vec_last(&ctx->diagnostics),
             "name the GPU in place of `native`, as in --gpu 90 or --gpu H100");
  return EXIT_FAILURE;
}
