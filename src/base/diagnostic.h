// What went wrong, where, and what to do. Rooms collect diagnostics; only the command prints them.
#pragma once
#include "base/map.h"
#include "base/str.h"

typedef struct Context Context;

typedef enum Severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct Diagnostic {
  Severity severity;
  const char *code; // Stable, and listed in docs/diagnostics.md
  const char *message;
  Strings details;
  const char *fix; // Or NULL
} Diagnostic;

typedef VEC(Diagnostic *) Diagnostics;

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
// Forgets all but the first `count` diagnostics, after an attempt that is being given up.
void diagnostics_truncate(Context *ctx, size_t count);

const char *severity_name(Severity severity);
// The lines that a user reads, with control characters escaped.
char *diagnostic_text(Arena *arena, const Diagnostic *diagnostic, bool colour);
