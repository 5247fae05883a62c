// The `base` room holds what any program needs: memory, strings, files, child processes and
// messages. A Context is the state of one job, such as one link. It owns the job's memory, mapped
// files and temporary folder, so clean-up is one call, and it collects what the job has to say.
// Contexts share nothing, so separate ones may run on separate threads.
#include "base/base.h"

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

#define FORMAT_ARGUMENTS(result, arena, format)                                                    \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    (result) = str_vformat(arena, format, arguments);                                              \
    va_end(arguments);                                                                             \
  } while (0)

static bool is_new(Context *ctx, const Diagnostic *diagnostic) {
  return map_add(ctx->arena, &ctx->reported,
                 str_format(ctx->arena, "%s %s", diagnostic->code, diagnostic->message));
}

Diagnostic *report(Context *ctx, Severity severity, const char *code, const char *format, ...) {
  Diagnostic *diagnostic = arena_new(ctx->arena, Diagnostic);
  *diagnostic = (Diagnostic){.severity = severity, .code = code};
  FORMAT_ARGUMENTS(diagnostic->message, ctx->arena, format);
  if (is_new(ctx, diagnostic)) vec_push(ctx->arena, &ctx->diagnostics, diagnostic);
  return diagnostic;
}

void report_detail(Context *ctx, Diagnostic *diagnostic, const char *format, ...) {
  const char *detail = NULL;
  FORMAT_ARGUMENTS(detail, ctx->arena, format);
  vec_push(ctx->arena, &diagnostic->details, detail);
}

void report_log(Context *ctx, Diagnostic *diagnostic, const char *log) {
  Strings lines = str_split(ctx->arena, log, "\r\n");
  strings_extend(ctx->arena, &diagnostic->details, &lines);
}

void report_fix(Context *ctx, Diagnostic *diagnostic, const char *format, ...) {
  FORMAT_ARGUMENTS(diagnostic->fix, ctx->arena, format);
}

size_t error_count(const Context *ctx) {
  size_t count = 0;
  vec_each(diagnostic, &ctx->diagnostics) count += (*diagnostic)->severity == SEVERITY_ERROR;
  return count;
}

void report_all(Context *ctx, const Diagnostics *diagnostics) {
  vec_each(diagnostic, diagnostics) {
    if (is_new(ctx, *diagnostic)) vec_push(ctx->arena, &ctx->diagnostics, *diagnostic);
  }
}

void show_early(Context *ctx, const Diagnostics *diagnostics) {
  ctx = context_job(ctx);
  vec_each(diagnostic, diagnostics) {
    if ((*diagnostic)->is_early && ctx->on_early) ctx->on_early(ctx, *diagnostic);
  }
}

void report_copies(Context *ctx, const Diagnostics *diagnostics) {
  vec_each(each, diagnostics) {
    const Diagnostic *original = *each;
    Diagnostic *copy = report(ctx, original->severity, original->code, "%s", original->message);
    vec_each(detail, &original->details) report_detail(ctx, copy, "%s", *detail);
    if (original->fix) report_fix(ctx, copy, "%s", original->fix);
  }
}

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
