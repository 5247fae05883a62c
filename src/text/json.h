// What every JSON report shares.
#pragma once
#include "base/diagnostic.h"

#include <jansson.h>

// A string, or null for NULL. JSON is UTF-8 and file names need not be, so in a name that is not,
// each byte above 127 becomes the text \xNN.
json_t *json_name(const char *text);
json_t *json_names(const Strings *strings);
json_t *json_diagnostic(const Diagnostic *diagnostic);
json_t *json_diagnostics(const Diagnostics *diagnostics);
// Takes over `value`.
const char *json_text(Arena *arena, json_t *value, bool indent);
