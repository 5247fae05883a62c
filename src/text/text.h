// The `text` room has what the commands' reports share: JSON values, and text that fits a terminal.
// It writes only to buffers, and knows nothing of what is reported.
#pragma once
#include "base/base.h"

#include <jansson.h>

// ---- JSON (json.c) ----

// Returns a JSON string, or null for NULL. JSON must be UTF-8, and file names need not be. In a
// text that is not, each byte above 127 is written as the four characters \xNN.
json_t *json_name(const char *text);
// Returns an array with a json_name for each string.
json_t *json_names(const Strings *strings);
// These return a message, and an array of messages, in the form that docs/diagnostics.md gives.
json_t *json_diagnostic(const Diagnostic *diagnostic);
json_t *json_diagnostics(const Diagnostics *diagnostics);
// Returns `value` as ASCII text, and releases it.
const char *json_text(Arena *arena, json_t *value, bool indent);

// ---- Text for a terminal (shorten.c) ----

// The size of the terminal. It is zeroed for a pipe, where nothing is shortened or left out.
typedef struct Screen {
  size_t width, height;
} Screen;

// Fits a demangled name into `width` columns, or leaves it whole if that is 0. What says least goes
// first: the result type, the namespaces within brackets, the parameters, and then the template
// arguments. Control characters are escaped.
const char *shorten_name(Arena *arena, const char *title, size_t width);
// Like shorten_name, for any text. A text that is too long loses its middle.
const char *shorten_text(Arena *arena, const char *text, size_t width);
// Adds one line of `lead`, a demangled name and `trail`. The last two are shortened to fit.
void screen_name_line(Buffer *out, Screen screen, const char *lead, const char *title,
                      const char *trail);
// Adds `lead` and then `text`, which is broken at spaces. Further lines are indented past `lead`.
void screen_paragraph(Buffer *out, Screen screen, const char *lead, const char *text);
// Counts the rows of the screen that a text takes, when the terminal wraps its long lines.
size_t screen_rows(Screen screen, Span text);

// Returns a size in decimal units, such as "49.1 MB".
const char *size_text(Arena *arena, uint64_t bytes);
