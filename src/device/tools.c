// The back end that runs NVIDIA's programs: nvlink, and ptxas for code that is only PTX.
#include "device/private.h"

static Toolbox *toolbox_of(Backend *backend) { return &((Tools *)backend)->toolbox; }

static bool prepare(Context *ctx, Backend *self, const Modules *modules, unsigned *oldest_arch) {
  if (!toolbox_suit(ctx, toolbox_of(self), modules)) return false;
  *oldest_arch = toolkit_oldest_arch(toolbox_of(self)->toolkit);
  return true;
}

static CubinJudge judge(Backend *self) { return nvlink_judge(toolbox_of(self)); }

static bool assembly_job(Context *ctx, const Toolkit *toolkit, const Module *module, ToolJob *job) {
  const FatbinEntry *entry = module_newest(module, CODE_PTX);
  Span text;
  if (!fatbin_unpack(ctx, ctx->arena, module->name, entry, &text)) return false;
  Arch arch = entry->arch;
  if (arch.number < toolkit_oldest_arch(toolkit)) arch.number = toolkit_oldest_arch(toolkit);
  Codegen codegen = codegen_of_module(ctx->arena, module);
  *job = ptxas_job(ctx->arena, str_format(ctx->arena, "the PTX of %s", module->name), text, arch,
                   &codegen, PTXAS_RELOCATABLE);
  return true;
}

static bool show_symbols(Context *ctx, Backend *self, const Modules *modules, bool compile) {
  Toolbox *toolbox = toolbox_of(self);
  Modules pending = {0};
  vec_each(module, modules) {
    if (!module_read_symbols(ctx, *module)) return false;
    if (compile && !(*module)->cubin && module_has(*module, CODE_PTX))
      vec_push(ctx->arena, &pending, *module);
  }
  if (!pending.count) return true;
  ToolJob *jobs = arena_array(ctx->arena, ToolJob, pending.count);
  bool ok = toolbox_suit(ctx, toolbox, &pending);
  for (size_t i = 0; ok && i < pending.count; i++)
    ok = assembly_job(ctx, toolbox->toolkit, pending.items[i], &jobs[i]);
  ok = ok && toolbox_run(ctx, toolbox, jobs, pending.count);
  for (size_t i = 0; ok && i < pending.count; i++) {
    Cubin *cubin = arena_new(ctx->arena, Cubin);
    ok = jobs[i].succeeded ? cubin_read(ctx, jobs[i].subject, jobs[i].output, cubin)
                           : report_refused_job(ctx, &jobs[i]);
    cubin->toolkit = 0; // That is our ptxas's version, and not the module's
    pending.items[i]->cubin = cubin;
  }
  return ok;
}

static bool compile_alone(Context *ctx, Backend *self, const UnreadCodeList *unread,
                          const Cubin **symbols) {
  Toolbox *toolbox = toolbox_of(self);
  Modules modules = {0};
  LonePieces lones = {0};
  vec_each(code, unread) {
    LinkPiece *piece = arena_new(ctx->arena, LinkPiece);
    *piece = (LinkPiece){code->module, .entry = *code->entry};
    vec_push(ctx->arena, &modules, (Module *)code->module);
    vec_push(ctx->arena, &lones, (LonePiece){piece, code->arch, toolbox->options});
  }
  const ToolJob *jobs =
      toolbox_suit(ctx, toolbox, &modules) ? compile_lone_pieces(ctx, toolbox, &lones) : NULL;
  if (!jobs) return false;
  for (size_t i = 0; i < unread->count; i++) {
    Cubin *cubin = jobs[i].succeeded ? arena_new(ctx->arena, Cubin) : NULL;
    if (cubin && !cubin_read(ctx, jobs[i].subject, jobs[i].output, cubin)) return false;
    symbols[i] = cubin;
  }
  return true;
}

bool link_plainly(Context *ctx, Toolbox *toolbox, const Plan *plan, Built *built) {
  Arena *arena = ctx->arena;
  VEC(NvlinkRun *) runs = {0};
  vec_each(image, &built->images) {
    // The newest architecture takes longest, so it starts first.
    for (size_t i = image->arches.count; !image->code && i-- > 0;) {
      NvlinkRun run = nvlink_plain_run(arena, plan, image, image->arches.items[i]);
      vec_push(arena, &runs, arena_copy(arena, &run, sizeof run));
    }
  }
  if (!nvlink_run(ctx, toolbox, runs.items, runs.count)) return false;
  vec_each(run, &runs) {
    if (nvlink_report_unreadable(ctx, toolbox, *run)) return false;
    findings_add(arena, &built->findings, &(*run)->findings);
  }
  size_t next = 0;
  vec_each(image, &built->images) {
    if (image->code || built->findings.failed) continue;
    Span *code = arena_array(arena, Span, image->arches.count);
    for (size_t i = image->arches.count; i-- > 0 && next < runs.count;)
      code[i] = runs.items[next++]->output;
    image->code = code;
    if (!image_pack(ctx, plan, image)) return false;
  }
  return true;
}

void trace_images(Context *ctx, const Images *images) {
  vec_each(image, images)
    trace(ctx, "image for %s, %s (%s): %s", arches_text(ctx->arena, &image->arches),
          strategy_name(image->strategy), image->reason, modules_text(ctx->arena, &image->modules));
}

static bool build(Context *ctx, Backend *self, const Plan *plan, const HostReach *reach,
                  Built *built) {
  (void)reach;
  *built = (Built){0};
  vec_each(image, &plan->images) vec_push(ctx->arena, &built->images, *image);
  trace_images(ctx, &built->images);
  return link_plainly(ctx, toolbox_of(self), plan, built);
}

Tools tools_open(Context *ctx, const LinkOptions *options) {
  return (Tools){{"nvlink", "tool-message", "-Xnvlink --suppress-stack-size-warning", prepare,
                  judge, show_symbols, build, compile_alone},
                 toolbox_open(ctx, options)};
}
