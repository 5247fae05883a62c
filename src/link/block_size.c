// Inlining can raise a kernel's registers, and so lower the largest block that it can be launched
// with. Unless it has launch bounds, nothing says how large the program's blocks are, so it is held
// to what allows every launch that the plain link allows.
#include "link/target.h"

enum {
  ALWAYS_ENOUGH = 64, // Registers that allow 1024 threads
  REGISTER_STEP = 8,  // They are handed out in these steps,
  FILE_WORDS = 512,   // from four files, each with this many for every lane of a warp
  MOST_REGISTERS = 255,
};

// The most registers that allow as large a block as `registers` do.
static unsigned register_limit(unsigned registers) {
  if (registers <= ALWAYS_ENOUGH) return ALWAYS_ENOUGH;
  unsigned warps = FILE_WORDS / ((registers + REGISTER_STEP - 1) / REGISTER_STEP * REGISTER_STEP);
  unsigned limit = warps ? FILE_WORDS / warps / REGISTER_STEP * REGISTER_STEP : MOST_REGISTERS;
  return limit < MOST_REGISTERS ? limit : MOST_REGISTERS;
}

static DeviceSymbols hungry_kernels(Context *ctx, Span bytes) {
  DeviceSymbols kernels = {0};
  Cubin cubin;
  if (!cubin_read(ctx, "the linked image", bytes, &cubin)) return kernels;
  vec_each(symbol, &cubin.symbols) {
    if ((*symbol)->kind == DEVICE_KERNEL && (*symbol)->registers > ALWAYS_ENOUGH)
      vec_push(ctx->arena, &kernels, *symbol);
  }
  return kernels;
}

// For each kernel of `hungry` that is over its limit.
static Map find_limits(Context *ctx, const DeviceSymbols *hungry, Span plain_cubin) {
  DeviceSymbols plain = hungry_kernels(ctx, plain_cubin);
  Map before = {0}, limits = {0};
  vec_each(kernel, &plain) map_put(ctx->arena, &before, (*kernel)->name, *kernel);
  vec_each(kernel, hungry) {
    const DeviceSymbol *was = map_get(&before, (*kernel)->name);
    unsigned limit = register_limit(was ? was->registers : 0);
    if ((*kernel)->registers > limit)
      map_put(ctx->arena, &limits, (*kernel)->name, arena_copy(ctx->arena, &limit, sizeof limit));
  }
  return limits;
}

static void apply_limits(Context *ctx, Target *target, const DeviceSymbols *hungry,
                         const Map *limits) {
  if (!limits->count) return;
  vec_each(batch, &target->batches) batch_limit_registers(ctx->arena, batch, limits);
  vec_each(kernel, hungry) {
    const unsigned *limit = map_get(limits, (*kernel)->name);
    if (!limit || !*limit) continue;
    target->is_pending = true;
    vec_push(
        ctx->arena, &target->image->setbacks,
        str_format(ctx->arena,
                   "kernel `%s` is held to %u registers on %s, where it could use %u, so that its "
                   "blocks can be as large as without -O; __launch_bounds__ would lift this",
                   device_symbol_title(ctx->arena, (*kernel)->name), *limit,
                   arch_name(ctx->arena, "sm_", target->arch), (*kernel)->registers));
  }
}

static void check_limits(Context *ctx, Target *target, const Map *limits) {
  if (target->failure || !limits->count) return;
  DeviceSymbols hungry = hungry_kernels(ctx, target->cubin);
  vec_each(kernel, &hungry) {
    const unsigned *limit = map_get(limits, (*kernel)->name);
    if (limit && *limit && (*kernel)->registers > *limit)
      target->failure = str_format(ctx->arena, "kernel `%s` would need smaller blocks",
                                   device_symbol_title(ctx->arena, (*kernel)->name));
  }
}

void keep_block_sizes(Toolbox *toolbox, const Plan *plan, Targets *targets) {
  Context *ctx = toolbox->ctx;
  DeviceSymbols *hungry = arena_array(ctx->arena, DeviceSymbols, targets->count);
  Map *limits = arena_array(ctx->arena, Map, targets->count);
  Targets plain = {0};
  vec_each(target, targets) {
    if (!target->failure && target->batches.count)
      hungry[target_at] = hungry_kernels(ctx, target->cubin);
    vec_push(ctx->arena, &plain,
             (Target){target->image, target->arch, .is_pending = hungry[target_at].count > 0});
  }
  targets_build(toolbox, plan, &plain);
  vec_each(target, targets) {
    // Where the plain link fails, there is no launch to keep.
    const Target *before = &plain.items[target_at];
    if (before->cubin.size && !before->failure)
      limits[target_at] = find_limits(ctx, &hungry[target_at], before->cubin);
    apply_limits(ctx, target, &hungry[target_at], &limits[target_at]);
  }
  targets_build(toolbox, plan, targets);
  vec_each(target, targets) check_limits(ctx, target, &limits[target_at]);
}
