// The state of one job: its memory, diagnostics, mapped files and temporary folder.
// Contexts share nothing, so separate ones may run on separate threads.
#pragma once
#include "base/diagnostic.h"

#include <signal.h>

typedef struct Cleanup Cleanup;

struct Context {
  Arena *arena;
  Diagnostics diagnostics;
  Map reported;
  Cleanup *cleanups;
  const char *temp_dir;
  VEC(struct MappedFile *) mapped;

  // Set by the caller; each may be left NULL.
  void (*on_trace)(Context *ctx, const char *line);
  void (*on_wait)(Context *ctx, const char *what, size_t done, size_t total);
  const volatile sig_atomic_t *interrupt; // A signal's number, once the job should stop
};

Context *context_create(void);   // NULL if memory is short
void context_free(Context *ctx); // Accepts NULL
// Calls `run(data)` when the context is freed, latest first.
void context_defer(Context *ctx, void (*run)(void *data), void *data);
int context_interrupted(const Context *ctx); // The signal, or 0

double clock_ms(void);
// A line for -v.
void trace(Context *ctx, const char *format, ...) PRINTF_LIKE(2);
// A line for -v, with the time since `start`, a value of clock_ms().
void trace_step(Context *ctx, double start, const char *format, ...) PRINTF_LIKE(3);
