// Takes one input file from its mapping to the renaming of the outputs that are made of it.
#include "shrink/private.h"

#include "package/package.h"

#include <unistd.h>

bool input_shrink(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs) {
  vec_each(output, outputs) {
    struct stat status;
    if (output->path && stat(output->path, &status) == 0 && !S_ISREG(status.st_mode))
      return fail(ctx, "cannot-write", "cannot write %s: it is not a regular file", output->path);
    output->job->shrunk->file_before = output->job->shrunk->file_after = bytes.size;
    if (!(output->draft = draft_open(ctx, output->path))) return false;
  }
  if (!(packed_kind(bytes, NULL) == PACKED_ZIP ? shrink_wheel : shrink_binary)(ctx, name, bytes,
                                                                               outputs) ||
      !files_unchanged(ctx))
    return false;
  vec_each(output, outputs) {
    ShrinkResult *shrunk = output->job->shrunk;
    shrunk->changed = output->changed;
    if (output->changed) shrunk->file_after = (uint64_t)lseek(output->draft->fd, 0, SEEK_END);
  }
  return true;
}

bool input_deliver(Context *ctx, const char *input, Span bytes, ShrinkOutput *output,
                   InstalledRecords *installed) {
  DraftFile *draft = output->draft;
  const char *path = output->job->shrunk->output = output->path;
  if (!path) return true;
  bool is_same = path_same_file(input, path);
  if (is_same && !output->changed) return true;
  if ((!output->changed && !rewrite_write(ctx, &(Rewrite){ctx->arena, .source = bytes}, draft)) ||
      context_interrupted(ctx) || !draft_finish(ctx, draft, input, installed || is_same))
    return false;
  if (installed && is_same) return installed_replace(ctx, installed, draft, path, bytes);
  // The output is another file. That is also so for a wheel that is shrunk in place and gets a new
  // name, and the wheel under its old name is then removed.
  return draft_rename(ctx, draft, path) &&
         (!installed || unlink(input) == 0 || draft_failed(ctx, draft));
}

// The arguments of shrink_requests, for the work in an isolated context.
typedef struct FileToShrink {
  const char *name, *path;
  ShrinkRequest *requests;
  size_t count;
  Arena *results;
} FileToShrink;

static bool can_shrink(Context *ctx, const char *name, Span bytes) {
  FileKind kind = file_kind(bytes);
  return packed_kind(bytes, NULL) == PACKED_ZIP || kind == FILE_OBJECT || kind == FILE_SHARED ||
         kind == FILE_PROGRAM || kind == FILE_FOREIGN_ELF || kind == FILE_ARCHIVE ||
         fail(ctx, "unsupported-input",
              "%s is no program, shared library, object, archive or wheel", name);
}

static bool shrink_mapped(Context *ctx, void *data) {
  const FileToShrink *file = data;
  ShrinkOutputs outputs = {0};
  Span bytes;
  if (!file_map(ctx, file->path, &bytes) || !can_shrink(ctx, file->name, bytes)) return false;
  ResourceBudget *budget = budget_for(ctx->arena, bytes.size);
  for (ShrinkRequest *request = file->requests; request < file->requests + file->count; request++)
    vec_push(ctx->arena, &outputs,
             (ShrinkOutput){job_create(file->results, &request->options, budget, &request->shrunk),
                            .path = request->output, .may_rename = request->may_rename});
  if (!input_shrink(ctx, file->name, bytes, &outputs)) return false;
  bool ok = true;
  vec_each(output, &outputs) {
    ShrinkRequest *request = &file->requests[output_at];
    InstalledRecords *installed =
        request->is_in_place ? installed_open(ctx, request->output, &(Strings){0}) : NULL;
    request->ok = job_report(ctx, output->job, file->name) &&
                  (request->is_in_place || !request->may_rename || !output->changed ||
                   !path_same_file(file->path, output->path) ||
                   fail(ctx, "cannot-write", "%s is an input, and only --in-place writes over one",
                        file->name)) &&
                  input_deliver(ctx, request->is_in_place ? request->output : file->path, bytes,
                                output, installed);
    ok = ok && request->ok;
  }
  return ok;
}

bool shrink_requests(Context *ctx, const char *name, const char *input, ShrinkRequest *requests,
                     size_t count) {
  double start = clock_ms();
  bool ok =
      run_isolated(ctx, shrink_mapped, &(FileToShrink){name, input, requests, count, ctx->arena});
  trace_step(ctx, start, "shrank %s", name);
  return ok;
}

bool shrink_file(Context *ctx, const char *name, const char *input, const char *output,
                 const ShrinkOptions *options, ShrinkResult *shrunk) {
  ShrinkRequest request = {*options, .output = output};
  bool ok = shrink_requests(ctx, name, input, &request, 1);
  *shrunk = request.shrunk;
  return ok;
}
