// Writes and reads those fields of libcuweld's cache entries that have no fixed size: bytes, lists
// of strings, and diagnostics.
#include "jit/private.h"

void entry_add_span(Buffer *entry, Span span) {
  buffer_align(entry, 8);
  buffer_add_u64(entry, span.size);
  buffer_add_span(entry, span);
}

void entry_add_strings(Buffer *entry, const Strings *strings) {
  buffer_add_u64(entry, strings->count);
  vec_each(text, strings) buffer_add_string(entry, *text);
}

Span entry_read_span(Reader *entry) {
  read_bytes(entry, -entry->offset % 8);
  return read_bytes(entry, read_u64(entry));
}

Strings entry_read_strings(Arena *arena, Reader *entry) {
  Strings strings = {0};
  for (uint64_t count = read_u64(entry); count && !entry->failed; count--)
    vec_push(arena, &strings, read_string(entry));
  return strings;
}

void entry_add_diagnostics(Buffer *entry, const Diagnostics *diagnostics) {
  vec_each(each, diagnostics) {
    buffer_add_u32(entry, (*each)->severity);
    buffer_add_string(entry, (*each)->code);
    buffer_add_string(entry, (*each)->message);
    buffer_add_string(entry, (*each)->fix ? (*each)->fix : "");
    entry_add_strings(entry, &(*each)->details);
  }
}

Diagnostics entry_read_diagnostics(Arena *arena, Reader *entry) {
  Diagnostics diagnostics = {0};
  while (reader_left(entry)) {
    Diagnostic *each = arena_new(arena, Diagnostic);
    each->severity = read_u32(entry) == SEVERITY_NOTE ? SEVERITY_NOTE : SEVERITY_WARNING;
    each->code = read_string(entry);
    each->message = read_string(entry);
    const char *fix = read_string(entry);
    each->fix = *fix ? fix : NULL;
    each->details = entry_read_strings(arena, entry);
    vec_push(arena, &diagnostics, each);
  }
  return diagnostics;
}
