// A Buffer collects bytes or text in an arena, and grows as they are added.
#include "base/base.h"

#include <stdio.h>
#include <string.h>

uint8_t *buffer_grow(Buffer *buffer, size_t size) {
  buffer->data = vec_reserve(buffer->arena, buffer->data, 1, buffer->size, &buffer->capacity,
                             buffer->size + size + 1);
  uint8_t *added = memset(buffer->data + buffer->size, 0, size + 1);
  buffer->size += size;
  return added;
}

size_t buffer_add(Buffer *buffer, const void *data, size_t size) {
  if (size) memcpy(buffer_grow(buffer, size), data, size);
  return buffer->size - size;
}

size_t buffer_add_span(Buffer *buffer, Span span) {
  return buffer_add(buffer, span.data, span.size);
}

void buffer_add_text(Buffer *buffer, const char *text) { buffer_add(buffer, text, strlen(text)); }

size_t buffer_add_string(Buffer *buffer, const char *text) {
  return buffer_add(buffer, text, strlen(text) + 1);
}

void buffer_add_u32(Buffer *buffer, uint32_t value) { buffer_add(buffer, &value, sizeof value); }

void buffer_add_u64(Buffer *buffer, uint64_t value) { buffer_add(buffer, &value, sizeof value); }

void buffer_align(Buffer *buffer, size_t alignment) {
  if (alignment > 1) buffer_grow(buffer, (alignment - buffer->size % alignment) % alignment);
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (length > 0)
    vsnprintf((char *)buffer_grow(buffer, (size_t)length), (size_t)length + 1, format, arguments);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffer_vformat(buffer, format, arguments);
  va_end(arguments);
}

Span buffer_span(const Buffer *buffer) { return span_of(buffer->data, buffer->size); }

char *buffer_text(Buffer *buffer) {
  buffer_grow(buffer, 0);
  return (char *)buffer->data;
}
