// Takes one input file from its mapping to the renaming of the outputs that are made of it.
#include "shrink/private.h"

#include "package/package.h"

// The arguments of shrink_requests, for the work in an isolated context.
typedef struct FileToShrink {
  const char *name, *path;
  ShrinkOrder *orders;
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

static bool shrink_apart(Context *ctx, void *data) {
  const FileToShrink *file = data;
  ShrinkOutputs outputs = {0};
  Span bytes;
  if (!file_map(ctx, file->path, &bytes) || !can_shrink(ctx, file->name, bytes)) return false;
  Budget *budget = budget_for(ctx->arena, bytes.size);
  for (ShrinkOrder *order = file->orders; order < file->orders + file->count; order++)
    vec_push(ctx->arena, &outputs,
             (ShrinkOutput){job_create(file->results, &order->options, budget, &order->shrunk),
                            .path = order->output, .may_rename = order->may_rename});
  if (!input_shrink(ctx, file->name, bytes, &outputs)) return false;
  bool ok = true;
  vec_each(output, &outputs) {
    ShrinkOrder *order = &file->orders[output_at];
    Installed *installed =
        order->is_in_place ? installed_open(ctx, order->output, &(Strings){0}) : NULL;
    order->ok = job_report(ctx, output->job, file->name) &&
                (order->is_in_place || !order->may_rename || !output->changed ||
                 !path_same_file(file->path, output->path) ||
                 fail(ctx, "cannot-write", "%s is an input, and only --in-place writes over one",
                      file->name)) &&
                input_deliver(ctx, order->is_in_place ? order->output : file->path, bytes, output,
                              installed);
    ok = ok && order->ok;
  }
  return ok;
}

bool shrink_orders(Context *ctx, const char *name, const char *input, ShrinkOrder *orders,
                   size_t count) {
  double start = clock_ms();
  bool ok = run_apart(ctx, shrink_apart, &(FileToShrink){name, input, orders, count, ctx->arena});
  trace_step(ctx, start, "shrank %s", name);
  return ok;
}

bool shrink_file(Context *ctx, const char *name, const char *input, const char *output,
                 const ShrinkOptions *options, ShrinkSizes *shrunk) {
  ShrinkOrder order = {*options, .output = output};
  bool ok = shrink_orders(ctx, name, input, &order, 1);
  *shrunk = order.shrunk;
  return ok;
}
