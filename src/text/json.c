// The JSON values that every command's report is built from, through jansson.
#include "text/text.h"

json_t *json_name(const char *text) {
  json_t *value = text ? json_string(text) : json_null();
  if (value || !text) return value;
  Arena arena = {0};
  Buffer escaped = {.arena = &arena};
  for (const uint8_t *at = (const uint8_t *)text; *at; at++)
    buffer_format(&escaped, *at > 127 ? "\\x%02x" : "%c", *at);
  value = json_string(buffer_text(&escaped));
  arena_free(&arena);
  return value;
}

json_t *json_names(const Strings *strings) {
  json_t *array = json_array();
  vec_each(text, strings) json_array_append_new(array, json_name(*text));
  return array;
}

json_t *json_diagnostic(const Diagnostic *diagnostic) {
  return json_pack("{ss ss so so so}", "severity", severity_name(diagnostic->severity), "code",
                   diagnostic->code, "message", json_name(diagnostic->message), "details",
                   json_names(&diagnostic->details), "fix", json_name(diagnostic->fix));
}

json_t *json_diagnostics(const Diagnostics *diagnostics) {
  json_t *array = json_array();
  vec_each(diagnostic, diagnostics) json_array_append_new(array, json_diagnostic(*diagnostic));
  return array;
}

static int append(const char *bytes, size_t size, void *buffer) {
  buffer_add(buffer, bytes, size);
  return 0;
}

const char *json_text(Arena *arena, json_t *value, bool indent) {
  Buffer text = {.arena = arena};
  json_dump_callback(value, append, &text, JSON_ENSURE_ASCII | JSON_INDENT(indent ? 2 : 0));
  json_decref(value);
  return buffer_text(&text);
}
