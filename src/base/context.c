#include "base/context.h"

#include <stdlib.h>
#include <time.h>

struct Cleanup {
  Cleanup *previous;
  void (*run)(void *data);
  void *data;
};

typedef struct Owned {
  Context context;
  Arena arena;
} Owned;

Context *context_create(void) {
  Owned *owned = calloc(1, sizeof *owned);
  if (!owned) return NULL;
  owned->context.arena = &owned->arena;
  return &owned->context;
}

void context_free(Context *ctx) {
  if (!ctx) return;
  for (Cleanup *cleanup = ctx->cleanups; cleanup; cleanup = cleanup->previous)
    cleanup->run(cleanup->data);
  arena_free(ctx->arena);
  free(ctx);
}

void context_defer(Context *ctx, void (*run)(void *data), void *data) {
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
