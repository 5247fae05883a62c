// What went wrong, where, and what to do. Rooms collect diagnostics; only the command prints them.
#pragma once
#include "base/str.h"

typedef enum Severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct Diagnostic {
  Severity severity;
  const char *code; // Stable, and listed in docs/diagnostics.md
  const char *message;
  Strings details;
  const char *fix; // Or NULL
  bool is_early;   // It warns of a long wait, so it is shown before the work starts
} Diagnostic;

typedef VEC(Diagnostic *) Diagnostics;

const char *severity_name(Severity severity);
// The lines that a user reads, with control characters escaped.
char *diagnostic_text(Arena *arena, const Diagnostic *diagnostic, bool colour);
