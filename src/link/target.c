#include "link/target.h"

#include "link/images.h"

#include <string.h>

typedef VEC(ToolJob) ToolJobs;

static const char *first_line(Arena *arena, const char *text) {
  const char *error = strstr(text, "error");
  while (error && error > text && error[-1] != '\n') error--;
  if (error) text = error;
  return str_of_span(arena, span_of(text, strcspn(text, "\n")));
}

// A tool that is missing or crashes is an error only if the plain link needs it too.
static void give_up(Context *ctx, Targets *targets, size_t diagnostics) {
  const char *why = ctx->diagnostics.count > diagnostics
                        ? ctx->diagnostics.items[diagnostics]->message
                        : "a tool could not be run";
  diagnostics_truncate(ctx, diagnostics);
  vec_each(target, targets) {
    if (target->is_pending && !target->failure) target->failure = why;
  }
}

static bool holds(const Modules *modules, const Module *module) {
  vec_each(each, modules) {
    if (*each == module) return true;
  }
  return false;
}

// Each batch's cubin takes the place of its first module.
static NvlinkRequest link_request(Arena *arena, const Plan *plan, const Target *target,
                                  const ToolJob *assembled) {
  NvlinkRequest plain = image_request(arena, plan, target->image, target->arch), request = plain;
  request.pieces.count = 0;
  vec_each(module, &target->image->modules) {
    LinkPiece piece = plain.pieces.items[module_at];
    bool is_kept = true;
    vec_each(batch, &target->batches) {
      if (!holds(&batch->modules, *module)) continue;
      is_kept = batch->modules.items[0] == *module;
      piece.entry = (FatbinEntry){CODE_CUBIN, target->arch, .payload = assembled[batch_at].output};
    }
    if (is_kept) vec_push(arena, &request.pieces, piece);
  }
  return request;
}

static bool is_open(const Target *target) { return target->is_pending && !target->failure; }

static bool assemble(Toolbox *toolbox, const Plan *plan, Targets *targets) {
  Arena *arena = toolbox->ctx->arena;
  ToolJobs jobs = {0};
  vec_each(target, targets)
    vec_each(batch, &target->batches) {
      if (is_open(target)) vec_push(arena, &jobs, batch_job(arena, batch, !target->is_whole));
    }
  if (!toolbox_run(toolbox, jobs.items, jobs.count)) return false;
  size_t next = 0;
  vec_each(target, targets) {
    if (!is_open(target)) continue;
    const ToolJob *own = target->batches.count ? &jobs.items[next] : NULL;
    next += target->batches.count;
    for (size_t i = 0; own && i < target->batches.count; i++)
      if (!own[i].succeeded) target->failure = first_line(arena, own[i].log);
    if (own && target->is_whole)
      target->cubin = own->output;
    else
      target->request = link_request(arena, plan, target, own);
  }
  return true;
}

static bool link_parts(Toolbox *toolbox, Targets *targets) {
  Arena *arena = toolbox->ctx->arena;
  ToolJobs jobs = {0};
  vec_each(target, targets) {
    if (!is_open(target) || target->is_whole) continue;
    if (!nvlink_job(toolbox, &target->request, &target->link)) return false;
    vec_push(arena, &jobs, target->link);
  }
  if (!toolbox_run(toolbox, jobs.items, jobs.count)) return false;
  size_t next = 0;
  vec_each(target, targets) {
    if (!is_open(target) || target->is_whole || next == jobs.count) continue;
    target->link = jobs.items[next++];
    target->cubin = target->link.output;
    NvlinkFindings findings = {0};
    nvlink_read_log(arena, &target->request, &target->link, &findings);
    if (findings.failed)
      target->failure =
          findings.errors.count ? findings.errors.items[0] : first_line(arena, target->link.log);
  }
  return true;
}

void targets_build(Toolbox *toolbox, const Plan *plan, Targets *targets) {
  size_t diagnostics = toolbox->ctx->diagnostics.count;
  if (!assemble(toolbox, plan, targets) || !link_parts(toolbox, targets))
    give_up(toolbox->ctx, targets, diagnostics);
  vec_each(target, targets) target->is_pending = false;
}
