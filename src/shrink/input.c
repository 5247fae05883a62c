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
    ShrinkSizes *shrunk = output->job->shrunk;
    shrunk->changed = output->changed;
    if (output->changed) shrunk->file_after = (uint64_t)lseek(output->draft->fd, 0, SEEK_END);
  }
  return true;
}

bool input_deliver(Context *ctx, const char *input, Span bytes, ShrinkOutput *output,
                   Installed *installed) {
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
