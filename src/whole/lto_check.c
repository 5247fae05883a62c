// Where -O chooses LTO for modules that also have machine code, a launch that works after the link
// of that machine code must still work. So the two links are compared. NVIDIA's LTO can be
// restricted only as a whole: by one register limit, or by not using it.
#include "whole/private.h"

// The worst case of a kernel that needs more of something under LTO than after the plain link.
typedef struct LtoExcess {
  const char *kernel, *need;
  unsigned registers; // The register limit that would mend it, or 0 if none would
} LtoExcess;

// Returns true if -O, and not the user, chose LTO for a module that has machine code too.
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

// A stack of unknown size counts as an excess. It cannot be compared, since LTO does not tell the
// sizes of its functions' frames.
static LtoExcess excess_of(const Kernel *before, const Kernel *after, unsigned limit) {
  if (after->amounts[RESOURCE_SHARED] > before->amounts[RESOURCE_SHARED])
    return (LtoExcess){after->name, .need = "shared memory"};
  if (before->amounts[RESOURCE_STACK] == AMOUNT_UNKNOWN ||
      after->amounts[RESOURCE_STACK] == AMOUNT_UNKNOWN)
    return (LtoExcess){after->name, .need = "stack"};
  if (after->amounts[RESOURCE_REGISTERS] > limit)
    return (LtoExcess){after->name, "registers", limit};
  return (LtoExcess){0};
}

// Updates `worst` from the kernels of one architecture. If either link failed there is nothing to
// compare, and the image's own link will say why. Returns false if an image cannot be read.
static bool compare(Context *ctx, const NvlinkRun *plain, const NvlinkRun *lto, bool is_cooperative,
                    LtoExcess *worst) {
  Kernels before, after;
  Map by_name = {0};
  if (plain->findings.failed || lto->findings.failed) return true;
  if (!kernels_of(ctx, plain, &before) || !kernels_of(ctx, lto, &after)) return false;
  vec_each(kernel, &before) map_put(ctx->arena, &by_name, kernel->name, kernel);
  vec_each(kernel, &after) {
    const Kernel *old = map_get(&by_name, kernel->name);
    LtoExcess excess =
        old ? excess_of(old, kernel, register_limit(old, plain->arch, is_cooperative))
            : (LtoExcess){0};
    if (excess.kernel && (!worst->kernel || excess.registers < worst->registers)) *worst = excess;
  }
  return true;
}

static bool find_excess(Context *ctx, ToolRunner *tool_runner, const Plan *plan, const Image *image,
                        bool is_cooperative, LtoExcess *worst) {
  Image plain = *image;
  plain.strategy = STRATEGY_PLAIN;
  size_t count = 2 * image->arches.count;
  NvlinkRun **runs = arena_array(ctx->arena, NvlinkRun *, count);
  for (size_t i = 0; i < count; i++) {
    NvlinkRun run =
        nvlink_plain_run(ctx->arena, plan, i % 2 ? image : &plain, image->arches.items[i / 2]);
    runs[i] = arena_copy(ctx->arena, &run, sizeof run);
  }
  *worst = (LtoExcess){0};
  bool ok = nvlink_run(ctx, tool_runner, runs, count);
  for (size_t i = 0; ok && i < count; i += 2)
    ok = compare(ctx, runs[i], runs[i + 1], is_cooperative, worst);
  return ok;
}

bool restrict_lto(Context *ctx, ToolRunner *tool_runner, const Plan *plan, Image *image) {
  Arena *arena = ctx->arena;
  LtoExcess first, second;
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
