// Makes an image's machine code again with variants of some kernels, and checks that every launch
// still works. A whole program is assembled again from its edited PTX. A linked image goes through
// -O's rounds, where each kernel with a variant has a part of its own.
#include "tune/private.h"

#include <stdlib.h>
#include <string.h>

// The work on one remake in one round.
typedef struct RemakeWork {
  Arena *arena;
  Remake *remake;
  Map edits;         // By a kernel's name: the Variant to make, with any added register limit
  TargetBuild build; // For an image that has parts
  size_t job;        // For any other image: the index of its ptxas job
} RemakeWork;

// Cuts each requested variant down to what its kernel allows: it clears the fixed knobs, and lowers
// the register limit.
static void settle_variants(Arena *arena, Remake *remake) {
  vec_each(name, &remake->image->kernels) {
    Variant *variant = map_get(&remake->variants, *name);
    if (!variant) continue;
    TunableKernel kernel = image_kernel(arena, remake->image, *name);
    for (Knob knob = 0; knob < KNOB_COUNT; knob++)
      if (kernel.is_fixed[knob] || kernel.obstacle.why) variant->knobs[knob] = 0;
    if (variant->knobs[KNOB_REGISTERS] > kernel.most_registers)
      variant->knobs[KNOB_REGISTERS] = kernel.most_registers;
  }
}

static Variant *variant_of(const Remake *remake, const char *kernel) {
  Variant *variant = map_get(&remake->variants, kernel);
  return variant && !variant_is_original(*variant) ? variant : NULL;
}

static Map edits_of(Arena *arena, const Remake *remake) {
  Map edits = {0};
  vec_each(name, &remake->image->kernels) {
    const Variant *variant = variant_of(remake, *name), *limit = map_get(&remake->limits, *name);
    if (!variant && !limit) continue;
    Variant edit = variant ? *variant : *limit;
    if (limit) edit.knobs[KNOB_REGISTERS] = limit->knobs[KNOB_REGISTERS];
    map_put(arena, &edits, *name, arena_copy(arena, &edit, sizeof edit));
  }
  return edits;
}

// Gives a ptxas job the edited PTX. The level of register usage is an option for a whole run of
// ptxas, so the first kernel that asks for one sets it.
static void vary_job(const RemakeWork *work, const PtxText *text, ToolJob *job) {
  job->inputs.items[0].bytes = ptx_text_vary(work->arena, text, &work->edits);
  vec_each(function, &text->functions) {
    const Variant *variant = map_get(&work->edits, (*function)->name);
    if (!variant || !variant->knobs[KNOB_USAGE]) continue;
    vec_push(work->arena, &job->arguments,
             variant->knobs[KNOB_USAGE] == USAGE_LOW ? "--register-usage-level=0"
                                                     : "--register-usage-level=10");
    break;
  }
}

// Gives the job a -maxrregcount of at most `registers`. In relocatable code, a kernel's .maxnreg
// directive does not limit the functions that it calls.
static void limit_callees(Arena *arena, unsigned registers, ToolJob *job) {
  const char *option = str_format(arena, "-maxrregcount=%u", registers);
  vec_each(word, &job->arguments) {
    const char *old = str_after(*word, "-maxrregcount=");
    if (old && strtoul(old, NULL, 10) > registers) *word = option;
    if (old) return;
  }
  vec_push(arena, &job->arguments, option);
}

// Applies the variants to the ptxas job of one part. -O calls this for each part that it is about
// to assemble.
static void vary_part(void *data, ToolJob *job) {
  const RemakeWork *work = data;
  PtxText text;
  if (!ptx_text_read(work->arena, job->inputs.items[0].bytes, &text)) return;
  vary_job(work, &text, job);
  vec_each(function, &text.functions) {
    const Variant *variant = variant_of(work->remake, (*function)->name)
                                 ? map_get(&work->edits, (*function)->name)
                                 : NULL;
    if (variant && variant->knobs[KNOB_REGISTERS] && text.functions.count > 1 &&
        strings_contain(&job->arguments, "--compile-only"))
      limit_callees(work->arena, variant->knobs[KNOB_REGISTERS], job);
  }
}

static ToolJob whole_program_job(const RemakeWork *work) {
  ToolJob job = image_job(work->arena, work->remake->image);
  vary_job(work, work->remake->image->texts.items[0], &job);
  return job;
}

// Tells -O what it may do to one kernel or function. A kernel with a variant gets a part of its
// own. Everything else keeps the sort of code that it had: the plain link's, or -O's if the file
// was linked under -O.
static void restrict_symbol(const RemakeWork *work, Target *target, const PtxListed *listed) {
  const Variant *variant = variant_of(work->remake, listed->name);
  if (listed->kind == DEVICE_VARIABLE) return;
  Restriction *restriction = target_restriction(work->arena, target, listed->name);
  if (variant)
    *restriction =
        (Restriction){variant->knobs[KNOB_CODE] == FORM_RELOCATABLE ? ALLOWED_CHANGE_LINKED
                                                                    : ALLOWED_CHANGE_WHOLE,
                      .is_alone = true, .is_demanded = true};
  else if (!map_has(&work->remake->image->optimized, listed->name))
    restriction->allowed_change = ALLOWED_CHANGE_PLAIN;
}

// Starts the build of an image that has parts, on a copy of the image's target, since building
// changes the target.
static void open_build(RemakeWork *work) {
  Target *target = arena_copy(work->arena, &work->remake->image->target, sizeof *target);
  target->modules.items =
      arena_copy(work->arena, target->modules.items, target->modules.count * sizeof(TargetModule));
  // The map of owners points at modules, so it is made again to point at their copies.
  target->owners = (Map){0};
  const Target *first = &work->remake->image->target;
  for (size_t i = 0; i < first->owners.capacity; i++) {
    const MapSlot *slot = &first->owners.slots[i];
    if (slot->key)
      map_put(work->arena, &target->owners, slot->key,
              target->modules.items + ((TargetModule *)slot->value - first->modules.items));
  }
  target->vary_job = vary_part;
  target->vary_data = work;
  vec_each(module, &target->modules) {
    for (size_t i = 0; module->listing && i < module->listing->items.count; i++)
      restrict_symbol(work, target, module->listing->items.items[i]);
  }
  work->build = (TargetBuild){.target = target};
}

static bool has_own_part(const TargetBuild *build, const char *kernel) {
  vec_each(part, &build->parts) {
    if ((*part)->kind != PART_PLAIN && str_equal((*part)->roots.items[0]->listed->name, kernel))
      return true;
  }
  return false;
}

typedef enum RemakeStep { REMAKE_DONE, REMAKE_AGAIN, REMAKE_FAILED } RemakeStep;

// Returns why the kernel's new code cannot be used, apart from its registers, or NULL if it can.
static const char *kernel_fault(const RemakeWork *work, const RunnableCode *code,
                                const char *name) {
  const Remake *remake = work->remake;
  const TunableImage *image = remake->image;
  if (!memory_still_fits(work->arena, image->original, code, name))
    return "would need more shared memory or stack";
  if (image->has_parts && variant_of(remake, name) && !has_own_part(&work->build, name))
    return "would keep the code of the plain link";
  // CUB cuts a reduction into as many pieces as there can be resident blocks, so a change of
  // occupancy changes the order of its sum.
  bool is_reduction = strstr(name, "3cub") && strstr(name, "18DeviceReduceKernel");
  return is_reduction && register_limit(map_get(&code->kernel_names, name), image->arch, true) !=
                             register_limit(map_get(&image->original->kernel_names, name),
                                            image->arch, true)
             ? "would add up its terms in another order"
             : NULL;
}

// Checks one kernel's new code. A kernel that takes too many registers is first given a limit, and
// the image is made again. After any other fault the kernel's variant is dropped. If the kernel had
// no variant, the whole remake fails.
static RemakeStep check_kernel(const RemakeWork *work, const RunnableCode *code, const char *name) {
  Remake *remake = work->remake;
  const Kernel *before = map_get(&remake->image->original->kernel_names, name),
               *after = map_get(&code->kernel_names, name);
  if (!before) return REMAKE_DONE;
  const char *fault = kernel_fault(work, code, name);
  Variant limit = {.knobs[KNOB_REGISTERS] = image_most_registers(remake->image, name)};
  Variant *variant = variant_of(remake, name);
  if (!fault && after->amounts[RESOURCE_REGISTERS] > limit.knobs[KNOB_REGISTERS]) {
    fault = "would need more registers than its launches allow";
    if (!map_has(&remake->limits, name) && !(variant && variant->knobs[KNOB_REGISTERS])) {
      map_put(work->arena, &remake->limits, name, arena_copy(work->arena, &limit, sizeof limit));
      return REMAKE_AGAIN;
    }
  }
  if (!fault) return REMAKE_DONE;
  remake->problem = str_format(work->arena, "`%s` %s", brief_title(work->arena, name), fault);
  if (!variant) return REMAKE_FAILED;
  *variant = (Variant){0};
  if (map_has(&remake->limits, name)) map_put(work->arena, &remake->limits, name, NULL);
  return REMAKE_AGAIN;
}

// Checks a new cubin against the original, and makes it the remake's code if it passes and fits
// into the file.
static RemakeStep check_code(Context *ctx, const RemakeWork *work, Span bytes) {
  Remake *remake = work->remake;
  const RunnableCode *code = runnable_read(context_aside(ctx), "a variant", bytes);
  const char *lost = code ? lost_symbol(remake->image->original, code) : NULL;
  if (!code || lost || code->cubin.virtual_arch != remake->image->original->cubin.virtual_arch) {
    remake->problem =
        lost   ? str_format(ctx->arena, "`%s` would be lost", brief_title(ctx->arena, lost))
        : code ? "the virtual architecture would change"
               : "the new code cannot be read";
    return REMAKE_FAILED;
  }
  RemakeStep step = REMAKE_DONE;
  vec_each(name, &remake->image->kernels) {
    RemakeStep own = check_kernel(work, code, *name);
    if (own > step) step = own;
  }
  if (step != REMAKE_DONE) return step;
  const char *no_room = fit_obstacle(ctx, remake->image, code);
  if (no_room)
    remake->problem =
        str_format(ctx->arena, "the new code is larger, and the file has no room: %s", no_room);
  remake->code = no_room ? NULL : code;
  return REMAKE_DONE;
}

// Takes the result of one round's tools for one remake, and says whether it needs another round.
static RemakeStep finish_work(Context *ctx, const RemakeWork *work, const ToolJobs *jobs) {
  const TargetBuild *build = &work->build;
  if (build->target) {
    if (!build->failure)
      return check_code(ctx, work,
                        build->parts.count ? build->link.output : build->target->plain.output);
    work->remake->problem = build->failure;
    return REMAKE_FAILED;
  }
  const ToolJob *job = &jobs->items[work->job];
  ToolFindings findings = {0};
  log_read(ctx->arena, job->log, job->succeeded, &findings);
  const TunableImage *image = work->remake->image;
  PrintedFrames frames = frames_of_log(ctx->arena, job->log);
  if (findings.failed)
    work->remake->problem = str_format(ctx->arena, "ptxas failed: %s", findings_cause(&findings));
  else if (image->unbounded.count && some_frame_grows(&image->frames, &frames, &image->unbounded))
    work->remake->problem = "a recursion or a call through a pointer would need more stack";
  else
    return check_code(ctx, work, job->output);
  return REMAKE_FAILED;
}

static bool has_variants(const Remake *remake) {
  vec_each(name, &remake->image->kernels) {
    if (variant_of(remake, *name)) return true;
  }
  return false;
}

// Each further round has one register limit more or one variant fewer, so the rounds come to an
// end.
bool remake_images(Context *ctx, ToolRunner *tool_runner, const Remakes *remakes) {
  Arena *arena = ctx->arena;
  vec_each(remake, remakes) settle_variants(arena, *remake);
  for (Remakes open = *remakes; open.count;) {
    VEC(RemakeWork *) works = {0};
    ToolJobs jobs = {arena_array(arena, ToolJob, open.count), 0, open.count};
    TargetBuilds builds = {0};
    vec_each(remake, &open) {
      if (!has_variants(*remake)) continue;
      RemakeWork *work = arena_new(arena, RemakeWork);
      *work = (RemakeWork){arena, *remake, edits_of(arena, *remake), .job = jobs.count};
      vec_push(arena, &works, work);
      if (!(*remake)->image->has_parts) {
        vec_push(arena, &jobs, whole_program_job(work));
        continue;
      }
      open_build(work);
      vec_push(arena, &builds, &work->build);
    }
    if (!tool_runner_run(ctx, tool_runner, jobs.items, jobs.count) ||
        !build_in_rounds(ctx, tool_runner, &builds))
      return false;
    open = (Remakes){0};
    vec_each(work, &works) {
      if (finish_work(ctx, *work, &jobs) == REMAKE_AGAIN) vec_push(arena, &open, (*work)->remake);
    }
  }
  return true;
}

const RunnableCode *code_among(const Remakes *remakes, const TunableImage *image) {
  for (size_t i = 0; remakes && i < remakes->count; i++)
    if (remakes->items[i]->image == image && remakes->items[i]->code)
      return remakes->items[i]->code;
  return image->original;
}
