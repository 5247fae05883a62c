// Link-time optimisation fuses products and sums across calls, so code that is made from the
// modules' own PTX would round differently. The source of such an image is the PTX that its link
// can write in place of a cubin.
//
// This function has one such link write PTX, and sets `source` if ptxas makes exactly the
// original's kernels from it. It returns false after an error.
#include "tune/private.h"

static bool try_link(Context *ctx, ToolRunner *tool_runner, const RunnableCode *original,
                     NvlinkRun run, LtoSource *source) {
  if (!nvlink_run(ctx, tool_runner, &(NvlinkRun *){&run}, 1)) return false;
  if (run.findings.failed) return true;
  ToolJob job = ptxas_job(ctx->arena, "the PTX of link-time optimisation", run.output, run.arch,
                          &run.lto, PTXAS_RUNNABLE);
  if (!tool_runner_run(ctx, tool_runner, &job, 1)) return false;
  const RunnableCode *code = job.succeeded ? runnable_read(ctx, job.subject, job.output) : NULL;
  if (code && have_same_kernels(original, code)) *source = (LtoSource){run.output, run.lto};
  return code || !job.succeeded;
}

// The image does not record whether its link was given the modules' numeric options, as cuweld's
// links are, nor whether the link knew which symbols the host code uses. So all four ways are
// tried.
bool lto_source_find(Context *ctx, ToolRunner *tool_runner, const HostFile *file,
                     const RunnableCode *original, Arch arch, const RecordedOptions *recorded,
                     LtoSource *source) {
  Arena *arena = ctx->arena;
  NvlinkRun run = {arch, .options = &recorded->options, .makes_ptx = true};
  Codegen line = codegen_of_ptxas(arena, &recorded->options.ptxas), modules = line;
  Strings names = {0};
  *source = (LtoSource){0};
  vec_each(module, &file->modules) {
    const FatbinEntry *entry = module_entry(*module, CODE_LTO, arch);
    if (!entry) continue;
    Codegen own = codegen_of_module(arena, *module);
    modules = codegen_join(modules, &own);
    vec_push(arena, &run.pieces, (LinkPiece){*module, .entry = *entry});
  }
  vec_each(symbol, &original->cubin.symbols) {
    if ((*symbol)->defined && (*symbol)->kind != DEVICE_FUNCTION)
      vec_push(arena, &names, (*symbol)->name);
  }
  if (!run.pieces.count) return true;
  if (!tool_runner_suit(ctx, tool_runner, &file->modules)) return false;
  for (unsigned way = 0; way < 4 && !source->text.size; way++) {
    run.lto = way & 1 ? modules : line;
    run.only_kept = way & 2 ? NULL : &names;
    if (!try_link(ctx, tool_runner, original, run, source)) return false;
  }
  return true;
}
