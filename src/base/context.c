// A Context is the state of one job, such as one link. It owns the job's memory, mapped files and
// temporary folder, so that cleaning up is one call. Contexts from separate calls of context_create
// share nothing, so they may be used on separate threads.
#include "base/base.h"

#include <stdlib.h>
#include <time.h>

struct Cleanup {
  Cleanup *previous;
  void (*run)(void *data);
  void *data;
};

typedef struct ContextWithArena {
  Context context;
  Arena arena;
} ContextWithArena;

Context *context_create(void) {
  ContextWithArena *owned = calloc(1, sizeof *owned);
  if (!owned) return NULL;
  owned->context.arena = &owned->arena;
  return &owned->context;
}

void context_clean(Context *ctx) {
  for (; ctx->cleanups; ctx->cleanups = ctx->cleanups->previous)
    ctx->cleanups->run(ctx->cleanups->data);
}

void context_free(Context *ctx) {
  if (!ctx) return;
  context_clean(ctx);
  arena_free(ctx->arena);
  free(ctx);
}

Context *context_job(Context *ctx) { return ctx->job ? ctx->job : ctx; }

Context *context_aside(Context *ctx) {
  Context aside = {ctx->arena, .job = context_job(ctx), .on_trace = ctx->on_trace,
                   .on_wait = ctx->on_wait, .interrupt = ctx->interrupt};
  return arena_copy(ctx->arena, &aside, sizeof aside);
}

void context_defer(Context *ctx, void (*run)(void *data), void *data) {
  ctx = context_job(ctx);
  Cleanup *cleanup = arena_new(ctx->arena, Cleanup);
  *cleanup = (Cleanup){ctx->cleanups, run, data};
  ctx->cleanups = cleanup;
}

int context_interrupted(const Context *ctx) { return ctx->interrupt ? *ctx->interrupt : 0; }

double clock_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void trace(Context *ctx, const char *format, ...) {
  if (!ctx->on_trace) return;
  va_list arguments;
  va_start(arguments, format);
  ctx->on_trace(ctx, str_vformat(ctx->arena, format, arguments));
  va_end(arguments);
}

void trace_step(Context *ctx, double start, const char *format, ...) {
  if (!ctx->on_trace) return;
  va_list arguments;
  va_start(arguments, format);
  trace(ctx, "%s (%.1f ms)", str_vformat(ctx->arena, format, arguments), clock_ms() - start);
  va_end(arguments);
}
