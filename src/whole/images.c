// The back end under -O. It builds each image that has a strategy other than the plain one, and
// says what was gained and what was not.
//
// The plain link is run first. It tells of the user's faults before any time is spent, gives the
// warnings, shows which weak definitions count, and is what the result is compared with.
#include "whole/private.h"

enum { REASONS_SHOWN = 4 };

// An image with one build for each of its architectures.
typedef struct ImageBuild {
  Image *image;
  TargetBuilds builds;
  bool is_promising;
} ImageBuild;

static ImageBuild image_build_of(Context *ctx, const Plan *plan, const HostReach *reach,
                                 Image *image) {
  ImageBuild work = {.image = image};
  vec_each(arch, &image->arches) {
    Target target = target_open(ctx, plan, reach, image, *arch);
    TargetBuild build = {.target = arena_copy(ctx->arena, &target, sizeof target)};
    work.is_promising |= target_may_gain(&target);
    vec_push(ctx->arena, &work.builds, arena_copy(ctx->arena, &build, sizeof build));
  }
  return work;
}

// Returns true if the plain link failed in a way that -O cannot mend. Inlining may bring a kernel
// back within a limit, but mends no other fault.
static bool is_beyond_help(const ToolFindings *plain) {
  return plain->failed && (!findings_pass_a_limit(plain) || plain->undefined.count ||
                           plain->duplicates.count || plain->mismatched.count);
}

static bool build_targets(Context *ctx, ToolRunner *tool_runner, const TargetBuilds *builds) {
  VEC(Target *) targets = {0};
  vec_each(build, builds) vec_push(ctx->arena, &targets, (*build)->target);
  if (!targets_link_plainly(ctx, tool_runner, targets.items, targets.count)) return false;
  TargetBuilds hopeful = {0};
  vec_each(build, builds) {
    Target *target = (*build)->target;
    if (is_beyond_help(&target->plain.findings) || !target_may_gain(target)) continue;
    if (!target_list_modules(ctx, target)) return false;
    vec_each(piece, &target->plain.pieces) {
      if (piece->entry.kind == CODE_LTO) target->must_link = "its image is partly linked by LTO";
    }
    target->is_cooperative = tool_runner->host_is_cooperative;
    target_find_owners(ctx, target);
    vec_push(ctx->arena, &hopeful, *build);
  }
  return build_in_rounds(ctx, tool_runner, &hopeful);
}

static const char *gains_text(Arena *arena, const TargetBuild *build) {
  PassCounts sum = {0};
  size_t whole = 0, linked = 0;
  vec_each(each, &build->parts) {
    const Part *part = *each;
    sum.inlined += part->result.gains.inlined;
    sum.promoted += part->result.gains.promoted;
    sum.unrolled += part->result.gains.unrolled;
    if (part->result.is_whole) whole += part->roots.count;
    linked += !part->result.is_whole && part->kind != PART_PLAIN;
  }
  Strings words = {0};
  strings_add(
      arena, &words, str_format(arena, "%s inlined", count_text(arena, sum.inlined, "call")),
      str_format(arena, "%s moved to registers", count_text(arena, sum.promoted, "stack slot")),
      str_format(arena, "%s unrolled", count_text(arena, sum.unrolled, "loop")));
  if (whole)
    vec_push(
        arena, &words,
        str_format(arena, "%s assembled as a whole program", count_text(arena, whole, "kernel")));
  if (linked)
    vec_push(arena, &words,
             str_format(arena, "%sassembled in %s, then linked", whole ? "the rest " : "",
                        count_text(arena, build->parts.count, "part")));
  return strings_join(arena, &words, ", ");
}

static const char *problem_text(Arena *arena, const TargetModule *module) {
  return str_format(arena, "%s is linked as it is: %s", module->module->name, module->problem);
}

// Adds the *setbacks*: what the user can act on, or should know that -O has not done.
static void add_setbacks(Arena *arena, const TargetBuild *build, Strings *setbacks) {
  const Target *target = build->target;
  vec_each(module, &target->modules) {
    if (module->problem) strings_add_once(arena, setbacks, problem_text(arena, module));
  }
  vec_each(name, &target->restricted) {
    const char *why = restriction_on(target, *name).why;
    if (why) vec_push(arena, setbacks, why);
  }
}

static bool needs_whole_program(const ProgramSymbol *kernel) {
  vec_each(piece, &kernel->listed->rest) {
    if (uses_whole_program_instruction(*piece)) return true;
  }
  return false;
}

// Adds the *remarks*, which only `explain` and -v show: why each kernel that -O looked at did not
// get whole-program code, and which functions were left alone. For a kernel that needs such code,
// that is a setback.
static void add_remarks(Arena *arena, const TargetBuild *build, Image *image, Map *said) {
  const Target *target = build->target;
  Map whole = {0};
  vec_each(part, &build->parts) {
    for (size_t i = 0; (*part)->result.is_whole && i < (*part)->roots.count; i++)
      map_add(arena, &whole, (*part)->roots.items[i]->listed->name);
  }
  for (size_t i = 0; build->summary && i < target->modules.count; i++)
    vec_each(symbol, &build->summary->modules[i]) {
      const char *name = (*symbol)->listed->name, *why = map_get(&build->remarks, name);
      if (!why && map_has(&build->remarks, name) &&
          restriction_on(target, name).allowed_change == ALLOWED_CHANGE_LINKED)
        why = "that code failed a check, which -v names";
      if (!why || (*symbol)->definition != *symbol || map_has(&whole, name) ||
          !map_add(arena, said, name))
        continue;
      bool is_hurt = target->modules.items[i].is_hurt && needs_whole_program(*symbol);
      vec_push(arena, is_hurt ? &image->setbacks : &image->remarks,
               str_format(arena, "kernel `%s` does not get whole-program code%s, since %s",
                          brief_title(arena, name),
                          is_hurt ? ", which setmaxnreg and wgmma need" : "", why));
    }
  vec_each(function, &build->left_alone) {
    if (map_add(arena, said, *function))
      vec_push(arena, &image->remarks, str_format(arena, "left as it is: %s", *function));
  }
}

// Adds the reasons that -O could do less for the image as a whole.
static void add_reasons(Arena *arena, const TargetBuild *build, Strings *reasons) {
  const Target *target = build->target;
  const char *options = NULL;
  vec_each(module, &target->modules) {
    const char *obstacle = ptx_path_obstacle(arena, module->module, target->arch);
    if (obstacle && !image_uses_lto(target->image, module_at, target->arch))
      strings_add_once(arena, reasons, str_format(arena, "%s %s", module->module->name, obstacle));
    if (module->problem) strings_add_once(arena, reasons, problem_text(arena, module));
    if (!module->ptx) continue;
    if (options && !str_equal(options, module->options))
      strings_add_once(arena, reasons, "modules with other ptxas options are kept apart");
    options = module->options;
    for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++)
      if (module->cubin->symbols.items[i]->calls_indirectly && !build->parts.count)
        strings_add_once(arena, reasons, INDIRECT_CALLS_REASON);
  }
}

// Completes the image's reason, setbacks and remarks. An image that gained nothing becomes a plain
// one.
static void describe(Context *ctx, const ImageBuild *work) {
  Arena *arena = ctx->arena;
  Image *image = work->image;
  Strings reasons = {0}, words = {0};
  Map said = {0};
  const char *gains = NULL;
  vec_each(build, &work->builds) {
    if ((*build)->parts.count) gains = gains_text(arena, *build);
    add_reasons(arena, *build, &reasons);
    add_setbacks(arena, *build, &image->setbacks);
    add_remarks(arena, *build, image, &said);
  }
  vec_each(remark, &image->remarks) trace(ctx, "%s", *remark);
  if (image->strategy == STRATEGY_PTX && !gains) {
    image->strategy = STRATEGY_PLAIN;
    image->reason = "no call could be inlined";
  }
  vec_push(arena, &words, image->reason);
  if (gains) vec_push(arena, &words, gains);
  if (reasons.count > REASONS_SHOWN) reasons.count = REASONS_SHOWN;
  strings_extend(arena, &words, &reasons);
  image->reason = strings_join(arena, &words, "; ");
}

static void fall_back(Arena *arena, Image *image, const char *why) {
  image->reason =
      str_format(arena, "the %s strategy failed: %s", strategy_name(image->strategy), why);
  image->strategy = STRATEGY_PLAIN;
  image->code = NULL;
  image->setbacks = (Strings){0};
  vec_push(arena, &image->setbacks,
           str_format(arena, "the plain link is used, since %s", image->reason));
}

// Gives the image its code, or else falls back on the plain strategy. If the plain link is needed
// and has failed, the image is left without code, so that the caller links it plainly and reports
// the errors.
static void finish_image(Context *ctx, const Plan *plan, const ImageBuild *work,
                         const char *failure, ToolFindings *findings) {
  Image *image = work->image;
  Span *code = arena_array(ctx->arena, Span, image->arches.count);
  ToolFindings said = {0};
  vec_each(each, &work->builds) {
    const TargetBuild *build = *each;
    const NvlinkRun *plain = &build->target->plain;
    if (build->failure) failure = build->failure;
    if (!build->parts.count && plain->findings.failed) return;
    code[each_at] = build->parts.count ? build->link.output : plain->output;
    findings_add(ctx->arena, &said,
                 plain->findings.failed ? &build->link.findings : &plain->findings);
  }
  image->code = code;
  Context *check = context_aside(ctx);
  if (!failure && !image_pack(check, plan, image)) failure = check->diagnostics.items[0]->message;
  if (failure) {
    fall_back(ctx->arena, image, failure);
    return;
  }
  describe(ctx, work);
  findings_add(ctx->arena, findings, &said);
}

static const char *failure_in(const Context *aside) {
  return aside->diagnostics.count ? aside->diagnostics.items[0]->message : "it was interrupted";
}

// Builds the images that -O chose a strategy for. An image that cannot be built, or that would gain
// nothing, comes back with no code, with the plain strategy, and with the reason.
static BuiltImages build_optimized(Context *ctx, ToolRunner *tool_runner, const Plan *plan,
                                   const HostReach *reach) {
  BuiltImages built = {0};
  VEC(ImageBuild) works = {0};
  TargetBuilds all = {0};
  // A tool that is missing or crashes is an error only if the plain link needs it too.
  Context *aside = context_aside(ctx);
  vec_each(image, &plan->images) vec_push(ctx->arena, &built.images, *image);
  vec_each(image, &built.images) {
    // The list is the plan's. With no capacity, it is copied before it grows.
    image->setbacks.capacity = 0;
    if (!options_optimize(image->options)) continue;
    order_modules(aside, image);
    if (!restrict_lto(aside, tool_runner, plan, image))
      fall_back(ctx->arena, image, failure_in(aside));
    if (image->strategy == STRATEGY_PLAIN) continue;
    ImageBuild work = image_build_of(aside, plan, reach, image);
    if (!work.is_promising) {
      describe(ctx, &work);
      continue;
    }
    vec_push(ctx->arena, &works, work);
    vec_each(build, &work.builds) vec_push(ctx->arena, &all, *build);
  }
  const char *failure = build_targets(aside, tool_runner, &all) ? NULL : failure_in(aside);
  vec_each(work, &works) finish_image(ctx, plan, work, failure, &built.findings);
  return built;
}

static bool build_images(Context *ctx, Backend *self, const Plan *plan, const HostReach *reach,
                         BuiltImages *built) {
  ToolRunner *tool_runner = &((ToolBackend *)self)->tool_runner;
  // The launcher is checked first. Under -O a failure to run ptxas only leads to the plain link,
  // which would hide a mistyped name.
  if (options_optimize(tool_runner->options) &&
      !launcher_add_words(ctx, tool_runner->options, &(Strings){0}))
    return false;
  if (tool_runner->options->product == PRODUCT_PTX)
    return build_merged_ptx(ctx, tool_runner, plan, built);
  *built = build_optimized(ctx, tool_runner, plan, reach);
  if (context_interrupted(ctx) || !link_plainly(ctx, tool_runner, plan, built)) return false;
  // The modules go back to the plan's order, since only the tools are to see them in -O's own.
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
  tools.backend.build = build_images;
  return tools;
}
