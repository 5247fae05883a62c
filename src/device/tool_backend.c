// The back end that runs NVIDIA's programs: nvlink, and ptxas for modules that have only PTX.
#include "device/private.h"

static ToolRunner *tool_runner_of(Backend *backend) {
  return &((ToolBackend *)backend)->tool_runner;
}

static bool prepare(Context *ctx, Backend *self, const Modules *modules, unsigned *oldest_arch) {
  if (!tool_runner_require_toolkit(ctx, tool_runner_of(self), modules)) return false;
  *oldest_arch = toolkit_oldest_arch(tool_runner_of(self)->toolkit);
  return true;
}

static CubinAcceptor acceptor(Backend *self) { return nvlink_acceptor(tool_runner_of(self)); }

// Makes the job that assembles a module's newest PTX, so that its symbols can be read.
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
  ToolRunner *tool_runner = tool_runner_of(self);
  Modules pending = {0};
  vec_each(module, modules) {
    if (!module_read_symbols(ctx, *module)) return false;
    if (compile && !(*module)->cubin && module_has(*module, CODE_PTX))
      vec_push(ctx->arena, &pending, *module);
  }
  if (!pending.count) return true;
  ToolJob *jobs = arena_array(ctx->arena, ToolJob, pending.count);
  bool ok = tool_runner_require_toolkit(ctx, tool_runner, &pending);
  for (size_t i = 0; ok && i < pending.count; i++)
    ok = assembly_job(ctx, tool_runner->toolkit, pending.items[i], &jobs[i]);
  ok = ok && tool_runner_run(ctx, tool_runner, jobs, pending.count);
  for (size_t i = 0; ok && i < pending.count; i++) {
    Cubin *cubin = arena_new(ctx->arena, Cubin);
    ok = jobs[i].succeeded ? cubin_read(ctx, jobs[i].subject, jobs[i].output, cubin)
                           : report_refused_job(ctx, &jobs[i]);
    // The cubin records the version of the ptxas that has just run, which says nothing about the
    // module.
    cubin->toolkit = 0;
    pending.items[i]->cubin = cubin;
  }
  return ok;
}

static bool compile_alone(Context *ctx, Backend *self, const UnreadCodeList *unread,
                          const Cubin **symbols) {
  ToolRunner *tool_runner = tool_runner_of(self);
  Modules modules = {0};
  LonePieces lones = {0};
  vec_each(code, unread) {
    LinkPiece *piece = arena_new(ctx->arena, LinkPiece);
    *piece = (LinkPiece){code->module, .entry = *code->entry};
    vec_push(ctx->arena, &modules, (Module *)code->module);
    vec_push(ctx->arena, &lones, (LonePiece){piece, code->arch, tool_runner->options});
  }
  const ToolJob *jobs = tool_runner_require_toolkit(ctx, tool_runner, &modules)
                            ? compile_lone_pieces(ctx, tool_runner, &lones)
                            : NULL;
  if (!jobs) return false;
  for (size_t i = 0; i < unread->count; i++) {
    Cubin *cubin = jobs[i].succeeded ? arena_new(ctx->arena, Cubin) : NULL;
    if (cubin && !cubin_read(ctx, jobs[i].subject, jobs[i].output, cubin)) return false;
    symbols[i] = cubin;
  }
  return true;
}

bool link_plainly(Context *ctx, ToolRunner *tool_runner, const Plan *plan, BuiltImages *built) {
  Arena *arena = ctx->arena;
  VEC(NvlinkRun *) runs = {0};
  vec_each(image, &built->images) {
    // The newest architecture takes longest, so it starts first.
    for (size_t i = image->arches.count; !image->code && i-- > 0;) {
      NvlinkRun run = nvlink_plain_run(arena, plan, image, image->arches.items[i]);
      vec_push(arena, &runs, arena_copy(arena, &run, sizeof run));
    }
  }
  if (!nvlink_run(ctx, tool_runner, runs.items, runs.count)) return false;
  vec_each(run, &runs) {
    if (nvlink_report_unreadable(ctx, tool_runner, *run)) return false;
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
                  BuiltImages *built) {
  (void)reach;
  *built = (BuiltImages){0};
  vec_each(image, &plan->images) vec_push(ctx->arena, &built->images, *image);
  trace_images(ctx, &built->images);
  return link_plainly(ctx, tool_runner_of(self), plan, built);
}

ToolBackend tools_open(Context *ctx, const LinkOptions *options) {
  return (ToolBackend){{"nvlink", "tool-message", "-Xnvlink --suppress-stack-size-warning", prepare,
                        acceptor, show_symbols, build, compile_alone},
                       tool_runner_open(ctx, options)};
}
