// The `base` room holds what any program needs: memory, strings, files, child processes and
// messages. A Context is the state of one job, such as one link. It owns the job's memory, mapped
// files and temporary folder, so clean-up is one call, and it collects what the job has to say.
// Contexts share nothing, so separate ones may run on separate threads.
#pragma once
#include "base/diagnostic.h"
#include "base/map.h"

#include <signal.h>

typedef struct Cleanup Cleanup;
typedef struct Context Context;

struct Context {
  Arena *arena;
  Diagnostics diagnostics;
  Map reported;
  Context *job; // For a context from context_aside, the one that owns the next three. Else NULL
  Cleanup *cleanups;
  const char *temp_dir;
  VEC(struct MappedFile *) mapped;

  // Set by the caller; each may be left NULL.
  void (*on_early)(Context *ctx, const Diagnostic *diagnostic);
  void (*on_trace)(Context *ctx, const char *line);
  void (*on_wait)(Context *ctx, const char *what, size_t done, size_t total);
  const volatile sig_atomic_t *interrupt; // A signal's number, once the job should stop
};

Context *context_create(void);   // NULL if memory is short
void context_free(Context *ctx); // Accepts NULL
// Runs what was deferred, for a context that borrows another's arena.
void context_clean(Context *ctx);
// A context for a phase whose messages are part of its result: it shares all with `ctx` but its
// diagnostics, which start empty. It needs no freeing.
Context *context_aside(Context *ctx);
Context *context_job(Context *ctx); // The one that owns its files
// Calls `run(data)` when the context is freed, latest first.
void context_defer(Context *ctx, void (*run)(void *data), void *data);
int context_interrupted(const Context *ctx); // The signal, or 0

// Adds a diagnostic. One that repeats an earlier code and message is returned but not kept.
Diagnostic *report(Context *ctx, Severity severity, const char *code, const char *format, ...)
    PRINTF_LIKE(4);
void report_detail(Context *ctx, Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(3);
// Adds each line of a tool's output as a detail.
void report_log(Context *ctx, Diagnostic *diagnostic, const char *log);
void report_fix(Context *ctx, Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(3);

// Reports an error and is false: `return fail(ctx, "damaged-input", "%s: ...", path);`
#define fail(ctx, ...) (report((ctx), SEVERITY_ERROR, __VA_ARGS__), false)

size_t error_count(const Context *ctx);
// Adds diagnostics that a phase has returned as part of its result.
void report_all(Context *ctx, const Diagnostics *diagnostics);
// Shows at once those that are early, if the caller can. They are still to be reported.
void show_early(Context *ctx, const Diagnostics *diagnostics);
// Adds copies, for diagnostics in an arena that is about to be freed.
void report_copies(Context *ctx, const Diagnostics *diagnostics);

double clock_ms(void);
// A line for -v.
void trace(Context *ctx, const char *format, ...) PRINTF_LIKE(2);
// A line for -v, with the time since `start`, a value of clock_ms().
void trace_step(Context *ctx, double start, const char *format, ...) PRINTF_LIKE(3);
