// A *job* is the shrinking of one input for one list of GPUs. It adds up what happens to the files
// inside that input, and reports on the input as a whole.
#include "shrink/private.h"

enum { MOST_LEFT_SHOWN = 5 };

ShrinkJob *job_create(Arena *results, const ShrinkOptions *options, ResourceBudget *budget,
                      ShrinkResult *shrunk) {
  ShrinkJob job = {options, budget, shrunk, results,
                   .is_served = arena_array(results, bool, options->gpus.count)};
  *shrunk = (ShrinkResult){0};
  return arena_copy(results, &job, sizeof job);
}

void job_add_left(ShrinkJob *job, const Strings *left) {
  vec_each(line, left) vec_push(job->results, &job->shrunk->left, str_copy(job->results, *line));
}

void job_merge(ShrinkJob *all, const ShrinkJob *file) {
  ShrinkResult *sum = all->shrunk;
  const ShrinkResult *one = file->shrunk;
  sum->file_after -= one->file_before - one->file_after;
  sum->code_before += one->code_before;
  sum->code_after += one->code_after;
  sum->changed |= one->changed;
  strings_extend(all->results, &sum->lost_kernels, &one->lost_kernels);
  strings_extend(all->results, &sum->left, &one->left);
  vec_each(gpu, &all->options->gpus) all->is_served[gpu_at] |= file->is_served[gpu_at];
  all->has_choice |= file->has_choice;
  all->drops_code |= file->drops_code;
  all->keeps_ptx |= file->keeps_ptx;
  vec_each(gpu, &file->later_lost) arches_add(all->results, &all->later_lost, *gpu);
}

bool job_serves_nothing(const ShrinkJob *job) {
  vec_each(gpu, &job->options->gpus) {
    if (job->is_served[gpu_at]) return false;
  }
  return job->drops_code;
}

void report_first_details(Context *ctx, Diagnostic *message, const Strings *lines, size_t most) {
  for (size_t i = 0; i < lines->count && i < most; i++)
    report_detail(ctx, message, "%s", lines->items[i]);
  if (lines->count > most) report_detail(ctx, message, "and %zu more", lines->count - most);
}

bool job_report(Context *ctx, const ShrinkJob *job, const char *name) {
  Arches unserved = {0};
  vec_each(gpu, &job->options->gpus) {
    if (!job->is_served[gpu_at]) arches_add(ctx->arena, &unserved, *gpu);
  }
  bool is_refused = job_serves_nothing(job);
  if (job->drops_code && unserved.count)
    report_fix(ctx,
               report(ctx, is_refused ? SEVERITY_ERROR : SEVERITY_WARNING, "no-code-for-gpu",
                      "%s has no code for %s%s", name, arches_text(ctx->arena, &unserved),
                      is_refused ? ", so none of its kernels would be left" : ""),
               "`cuweld inspect` shows the architectures that it has");
  if (job->options->with_ptx.count && job->has_choice && !job->keeps_ptx && !is_refused)
    report(ctx, SEVERITY_WARNING, "no-code-for-gpu", "%s has no PTX to keep for later GPUs", name);
  else if (job->later_lost.count && !is_refused)
    report_fix(ctx,
               report(ctx, SEVERITY_WARNING, "no-code-for-gpu",
                      "%s loses the code for %s, and has no PTX that can replace all of it", name,
                      arches_text(ctx->arena, &job->later_lost)),
               "if it must run on such a GPU, name that in --gpu too");
  const Strings *left = &job->shrunk->left;
  if (left->count)
    report_first_details(ctx,
                         report(ctx, SEVERITY_NOTE, "left-as-it-is",
                                "%s: %s may hold device code that `shrink` does not change", name,
                                count_text(ctx->arena, left->count, "file")),
                         left, MOST_LEFT_SHOWN);
  return !is_refused;
}
