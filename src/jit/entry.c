#include "jit/entry.h"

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
