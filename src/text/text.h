// What other rooms may call of the `text` room.
#pragma once
#include "base/base.h"

#include <jansson.h>

// ---- json.c ----

// A string, or null for NULL. JSON is UTF-8 and file names need not be, so in a name that is not,
// each byte above 127 becomes the text \xNN.
json_t *json_name(const char *text);
json_t *json_names(const Strings *strings);
json_t *json_diagnostic(const Diagnostic *diagnostic);
json_t *json_diagnostics(const Diagnostics *diagnostics);
// Takes over `value`.
const char *json_text(Arena *arena, json_t *value, bool indent);

// ---- shorten.c ----

// The size of the terminal. Zeroed for a pipe, where nothing is shortened or left out.
typedef struct Screen {
  size_t width, height;
} Screen;

// A demangled name in at most `width` columns, or whole if that is 0. What says least goes first:
// the result, the parameters, the scopes of template arguments, and then their own arguments.
// Control characters are escaped.
const char *shorten_name(Arena *arena, const char *title, size_t width);
// The same for any text, which loses its middle.
const char *shorten_text(Arena *arena, const char *text, size_t width);
// Adds `lead` and then a name, in what is left of the line.
void screen_name_line(Buffer *out, Screen screen, const char *lead, const char *title,
                      const char *trail);
// Adds `lead` and then `text`, broken at spaces, with each further line indented as deep.
void screen_paragraph(Buffer *out, Screen screen, const char *lead, const char *text);
// How many rows the text takes, with its long lines wrapped.
size_t screen_rows(Screen screen, Span text);

const char *size_text(Arena *arena, uint64_t bytes); // "49.1 MB"
