// Bytes or text being built: `Buffer out = {.arena = arena};`
#pragma once
#include "base/span.h"
#include "base/vec.h"

#include <stdarg.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

typedef struct Buffer {
  Arena *arena;
  uint8_t *data; // Always followed by a NUL
  size_t size, capacity;
} Buffer;

// Adds `size` zero bytes and returns them. The pointer holds until the next addition.
uint8_t *buffer_grow(Buffer *buffer, size_t size);
// Returns the offset of what it added.
size_t buffer_add(Buffer *buffer, const void *data, size_t size);
size_t buffer_add_span(Buffer *buffer, Span span);
void buffer_add_text(Buffer *buffer, const char *text);
size_t buffer_add_string(Buffer *buffer, const char *text); // With its NUL
void buffer_add_u32(Buffer *buffer, uint32_t value);
void buffer_add_u64(Buffer *buffer, uint64_t value);
void buffer_align(Buffer *buffer, size_t alignment);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments);
Span buffer_span(const Buffer *buffer);
char *buffer_text(Buffer *buffer);
