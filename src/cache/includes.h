// What a C++ text may ask the preprocessor for, under any condition. A compiler tells at most which
// headers it read. A cache must also know where it looked and found nothing.
#pragma once
#include "base/str.h"

typedef struct Include {
  const char *name;
  bool is_quoted; // So it is looked for beside the text first
} Include;

typedef struct Includes {
  VEC(Include) list;    // From #include and __has_include
  const char *obstacle; // Why the list may be short, or the result depend on more. Or NULL
} Includes;

// `text` must be followed by a NUL, and is changed.
Includes includes_scan(Arena *arena, Span text);
