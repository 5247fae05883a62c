// ptx print FILE: prints what was parsed.
// ptx optimize FILE...: merges and optimises the files, and says what it did on standard error.
#include "base/file.h"
#include "optimize/optimize.h"

#include <stdio.h>
#include <stdlib.h>

static _Noreturn void die(const char *subject, const char *problem) {
  fprintf(stderr, "%s: %s\n", subject, problem);
  exit(EXIT_FAILURE);
}

static PtxUnit *read_unit(Context *ctx, Ptx *ptx, const char *path) {
  Span text;
  if (!file_map(ctx, path, &text)) die(path, "cannot be read");
  PtxUnit *unit = ptx_parse(ptx, text);
  if (!unit) die(path, ptx->problem);
  return unit;
}

static PtxUnit optimize(Context *ctx, Ptx *ptx, char **paths) {
  PtxUnits units = {0};
  for (; *paths; paths++) {
    vec_push(ctx->arena, &units, read_unit(ctx, ptx, *paths));
    const char *obstacle = ptx_unit_obstacle(ctx->arena, *vec_last(&units));
    if (obstacle) die(*paths, obstacle);
  }
  Optimized result;
  if (!ptx_optimize(ptx, &units, &(Surroundings){0}, &result)) die("merge", ptx->problem);
  fprintf(stderr, "inlined %zu promoted %zu unrolled %zu\n", result.inlined, result.promoted,
          result.unrolled);
  vec_each(function, &result.left_alone) fprintf(stderr, "left alone: %s\n", *function);
  return result.unit;
}

int main(int argc, char **argv) {
  if (argc < 3) die("usage", "ptx print|optimize FILE...");
  Context *ctx = context_create();
  Ptx ptx = {.arena = ctx->arena};
  PtxUnit unit =
      str_equal(argv[1], "print") ? *read_unit(ctx, &ptx, argv[2]) : optimize(ctx, &ptx, argv + 2);
  Buffer out = {.arena = ctx->arena};
  ptx_print(&out, &unit);
  fwrite(out.data, 1, out.size, stdout);
  context_free(ctx);
  return EXIT_SUCCESS;
}
