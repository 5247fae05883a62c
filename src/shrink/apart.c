#include "shrink/apart.h"

typedef struct Apart {
  Arena arena;
  Context ctx;
} Apart;

static void free_apart(void *data) {
  Apart *apart = data;
  context_clean(&apart->ctx);
  arena_free(&apart->arena);
  apart->ctx = (Context){0};
}

bool run_apart(Context *ctx, bool (*work)(Context *own, void *data), void *data) {
  Apart *apart = arena_new(ctx->arena, Apart);
  apart->arena.on_exhausted = ctx->arena->on_exhausted;
  apart->ctx = (Context){&apart->arena, .on_trace = ctx->on_trace, .on_wait = ctx->on_wait,
                         .interrupt = ctx->interrupt};
  context_defer(ctx, free_apart, apart); // In case memory runs out
  bool ok = work(&apart->ctx, data);
  report_copies(ctx, &apart->ctx.diagnostics);
  free_apart(apart);
  return ok;
}
