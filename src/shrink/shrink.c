#include "shrink/shrink.h"

#include "base/file.h"
#include "base/path.h"
#include "format/kind.h"
#include "format/zip.h"
#include "shrink/apart.h"
#include "shrink/binary.h"
#include "shrink/wheel.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Errand {
  const char *name, *input, *output;
  ShrinkJob job;
} Errand;

static void discard(void *data) {
  const Draft *draft = data;
  if (draft->fd >= 0) close(draft->fd);
  if (draft->path) unlink(draft->path);
}

// It lies beside the output, and is removed with the context unless it has been renamed.
static Draft *open_draft(Context *ctx, const char *output) {
  const char *beside = output ? output : temp_path(ctx, "dry-run");
  if (!beside) return NULL;
  char *path = str_format(ctx->arena, "%s/" DRAFT_PREFIX "XXXXXX", path_folder(ctx->arena, beside));
  Draft *draft = arena_copy(ctx->arena, &(Draft){NULL, beside, -1}, sizeof *draft);
  context_defer(ctx, discard, draft);
  if ((draft->fd = mkostemp(path, O_CLOEXEC)) < 0) return draft_failed(ctx, draft), NULL;
  draft->path = path;
  return draft;
}

// A copy that belongs to someone else does not get the set-user bits.
static bool put_in_place(Context *ctx, const Errand *errand, Draft *draft) {
  struct stat old;
  if (stat(errand->input, &old) != 0) return draft_failed(ctx, draft);
  bool keeps_owner = path_same_file(errand->input, errand->output) &&
                     fchown(draft->fd, old.st_uid, old.st_gid) == 0;
  if (fchmod(draft->fd, old.st_mode & (keeps_owner ? ALLPERMS : ACCESSPERMS)) != 0)
    return draft_failed(ctx, draft);
  int status = close(draft->fd);
  draft->fd = -1;
  if (status != 0 || rename(draft->path, errand->output) != 0) return draft_failed(ctx, draft);
  draft->path = NULL;
  return true;
}

// NVIDIA's libraries have kernels for other GPUs only. A whole file like that is a mistake.
static bool check_served(Context *ctx, const Errand *errand) {
  const ShrinkJob *job = &errand->job;
  Arches unserved = {0};
  vec_each(gpu, &job->options->gpus) {
    if (!job->is_served[gpu_at]) arches_add(ctx->arena, &unserved, *gpu);
  }
  if (!job->drops_code || !unserved.count) return true;
  bool serves_any = unserved.count < job->options->gpus.count;
  Diagnostic *fault =
      report(ctx, serves_any ? SEVERITY_WARNING : SEVERITY_ERROR, "no-code-for-gpu",
             "%s has no code for %s%s", errand->name, arches_text(ctx->arena, &unserved),
             serves_any ? "" : ", so none of its kernels would be left");
  report_fix(ctx, fault, "`cuweld inspect` shows the architectures that it has");
  return serves_any;
}

static bool can_shrink(Context *ctx, const Errand *errand, Span bytes) {
  FileKind kind = file_kind(bytes);
  struct stat status;
  if (errand->output && stat(errand->output, &status) == 0 && !S_ISREG(status.st_mode))
    return fail(ctx, "cannot-write", "cannot write %s: it is not a regular file", errand->output);
  return zip_starts(bytes) || kind == FILE_OBJECT || kind == FILE_SHARED || kind == FILE_PROGRAM ||
         kind == FILE_FOREIGN_ELF || kind == FILE_ARCHIVE ||
         fail(ctx, "unsupported-input",
              "%s is no program, shared library, object, archive or wheel", errand->name);
}

static bool shrink_errand(Context *ctx, void *data) {
  Errand *errand = data;
  Shrunk *shrunk = errand->job.shrunk;
  Span bytes;
  if (!file_map(ctx, errand->input, &bytes) || !can_shrink(ctx, errand, bytes)) return false;
  shrunk->file_before = shrunk->file_after = bytes.size;
  errand->job.budget = budget_for(bytes.size);
  Draft *draft = open_draft(ctx, errand->output);
  if (!draft ||
      !(zip_starts(bytes) ? shrink_wheel : shrink_binary)(ctx, &errand->job, errand->name, bytes,
                                                          draft, &shrunk->changed) ||
      !check_served(ctx, errand) || !files_unchanged(ctx))
    return false;
  if (shrunk->changed) shrunk->file_after = (uint64_t)lseek(draft->fd, 0, SEEK_END);
  if (!errand->output || (!shrunk->changed && path_same_file(errand->input, errand->output)))
    return true;
  return (shrunk->changed || rewrite_write(ctx, &(Rewrite){ctx->arena, .source = bytes}, draft)) &&
         !context_interrupted(ctx) && put_in_place(ctx, errand, draft);
}

bool shrink_file(Context *ctx, const char *name, const char *input, const char *output,
                 const ShrinkOptions *options, Shrunk *shrunk) {
  *shrunk = (Shrunk){0};
  Errand errand = {name, input, output, {options, .shrunk = shrunk}};
  errand.job.is_served = arena_array(ctx->arena, bool, options->gpus.count);
  double start = clock_ms();
  bool ok = run_apart(ctx, shrink_errand, &errand);
  trace_step(ctx, start, "shrank %s", name);
  return ok;
}
