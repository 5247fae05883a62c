// Where -O chooses LTO for modules that have machine code too, a launch that works after the link
// of that code must still work. NVIDIA's LTO can be held back only as a whole.
#include "whole/private.h"

// What the kernel that needs most asks for beyond the plain link.
typedef struct Excess {
  const char *kernel, *need;
  unsigned registers; // The limit that would mend it, or 0 if none would
} Excess;

static bool replaces_machine_code(const Image *image) {
  if (image->strategy != STRATEGY_LTO || image->options->lto ||
      str_equal(image->options->strategy, strategy_name(STRATEGY_LTO)))
    return false;
  vec_each(module, &image->modules)
    vec_each(arch, &image->arches) {
      if (!module_is_device_runtime(*module) && image_uses_lto(image, module_at, *arch) &&
          module_entry(*module, CODE_CUBIN, *arch))
        return true;
    }
  return false;
}

static bool kernels_of(Context *ctx, const NvlinkRun *run, Kernels *kernels) {
  Cubin cubin;
  return cubin_read_header(ctx, "the linked image", run->output, &cubin) &&
         cubin_kernels(ctx, &cubin, kernels);
}

// A stack of unknown size cannot be compared, since LTO does not tell its functions' frames.
static Excess excess_of(const Kernel *before, const Kernel *after, unsigned limit) {
  if (after->amounts[RESOURCE_SHARED] > before->amounts[RESOURCE_SHARED])
    return (Excess){after->name, .need = "shared memory"};
  if (before->amounts[RESOURCE_STACK] == AMOUNT_UNKNOWN ||
      after->amounts[RESOURCE_STACK] == AMOUNT_UNKNOWN)
    return (Excess){after->name, .need = "stack"};
  if (after->amounts[RESOURCE_REGISTERS] > limit) return (Excess){after->name, "registers", limit};
  return (Excess){0};
}

// If either link fails there is nothing to compare, and the image's own link will say why.
static bool compare(Context *ctx, const NvlinkRun *plain, const NvlinkRun *lto, bool is_cooperative,
                    Excess *worst) {
  Kernels before, after;
  Map by_name = {0};
  if (plain->findings.failed || lto->findings.failed) return true;
  if (!kernels_of(ctx, plain, &before) || !kernels_of(ctx, lto, &after)) return false;
  vec_each(kernel, &before) map_put(ctx->arena, &by_name, kernel->name, kernel);
  vec_each(kernel, &after) {
    const Kernel *old = map_get(&by_name, kernel->name);
    Excess excess = old ? excess_of(old, kernel, register_limit(old, plain->arch, is_cooperative))
                        : (Excess){0};
    if (excess.kernel && (!worst->kernel || excess.registers < worst->registers)) *worst = excess;
  }
  return true;
}

static bool find_excess(Context *ctx, ToolRunner *tool_runner, const Plan *plan, const Image *image,
                        bool is_cooperative, Excess *worst) {
  Image plain = *image;
  plain.strategy = STRATEGY_PLAIN;
  size_t count = 2 * image->arches.count;
  NvlinkRun **runs = arena_array(ctx->arena, NvlinkRun *, count);
  for (size_t i = 0; i < count; i++) {
    NvlinkRun run =
        nvlink_plain_run(ctx->arena, plan, i % 2 ? image : &plain, image->arches.items[i / 2]);
    runs[i] = arena_copy(ctx->arena, &run, sizeof run);
  }
  *worst = (Excess){0};
  bool ok = nvlink_run(ctx, tool_runner, runs, count);
  for (size_t i = 0; ok && i < count; i += 2)
    ok = compare(ctx, runs[i], runs[i + 1], is_cooperative, worst);
  return ok;
}

bool restrain_lto(Context *ctx, ToolRunner *tool_runner, const Plan *plan, Image *image) {
  Arena *arena = ctx->arena;
  Excess first, second;
  if (!replaces_machine_code(image)) return true;
  bool is_cooperative = tool_runner->host_is_cooperative;
  if (!find_excess(ctx, tool_runner, plan, image, is_cooperative, &first)) return false;
  if (!first.kernel) return true;
  Image held = *image;
  held.lto.registers = first.registers;
  second = first;
  if (first.registers && !find_excess(ctx, tool_runner, plan, &held, is_cooperative, &second))
    return false;
  if (second.kernel) {
    image->strategy = STRATEGY_PLAIN;
    image->reason = str_format(arena, "under LTO, kernel `%s` might need more %s than without -O",
                               device_symbol_title(arena, second.kernel), second.need);
    vec_push(arena, &image->setbacks,
             str_format(arena, "the plain link is used, since %s; --dlto uses LTO anyway",
                        image->reason));
    return true;
  }
  *image = held;
  vec_push(
      arena, &image->setbacks,
      str_format(arena,
                 "LTO is held to %u registers, so that each launch of kernel `%s` still fits%s",
                 first.registers, device_symbol_title(arena, first.kernel),
                 is_cooperative ? "" : "; __launch_bounds__ would lift this"));
  return true;
}
