// A Span is bytes that something else owns. A Reader walks through a span and checks every read
// against its end. All of cuweld's parsers read through these two, so that no damaged file can make
// one read out of bounds.
#include "base/base.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "every CUDA host is little endian");

Span span_of(const void *data, size_t size) { return (Span){data, size}; }

Span span_of_text(const char *text) { return span_of(text, strlen(text)); }

bool span_equal(Span a, Span b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool span_starts(Span span, const char *prefix) {
  Span wanted = span_of_text(prefix);
  return span.size >= wanted.size && span_equal(span_of(span.data, wanted.size), wanted);
}

bool span_contains(Span span, const char *text) {
  return span.size && memmem(span.data, span.size, text, strlen(text));
}

bool span_slice(Span span, uint64_t offset, uint64_t size, Span *slice) {
  bool inside = offset <= span.size && size <= span.size - offset;
  *slice = inside && span.data ? span_of(span.data + offset, size) : (Span){0};
  return inside;
}

const char *span_string(Span span, uint64_t offset) {
  if (offset >= span.size || !memchr(span.data + offset, 0, span.size - offset)) return NULL;
  return (const char *)span.data + offset;
}

Reader reader_at(Span span, uint64_t offset) { return (Reader){span, offset, offset > span.size}; }

size_t reader_left(const Reader *reader) {
  return reader->failed || reader->offset > reader->span.size ? 0
                                                              : reader->span.size - reader->offset;
}

Span read_bytes(Reader *reader, uint64_t size) {
  Span bytes = {0};
  if (!reader->failed && span_slice(reader->span, reader->offset, size, &bytes))
    reader->offset += size;
  else
    reader->failed = true;
  return bytes;
}

void read_into(Reader *reader, void *value, size_t size) {
  Span bytes = read_bytes(reader, size);
  if (bytes.data)
    memcpy(value, bytes.data, size);
  else
    memset(value, 0, size);
}

const char *read_string(Reader *reader) {
  const char *text = reader->failed ? NULL : span_string(reader->span, reader->offset);
  if (!text) {
    reader->failed = true;
    return "";
  }
  reader->offset += strlen(text) + 1;
  return text;
}

static uint64_t read_number(Reader *reader, size_t size) {
  uint64_t value = 0;
  read_into(reader, &value, size);
  return value;
}

uint8_t read_u8(Reader *reader) { return (uint8_t)read_number(reader, 1); }
uint16_t read_u16(Reader *reader) { return (uint16_t)read_number(reader, 2); }
uint32_t read_u32(Reader *reader) { return (uint32_t)read_number(reader, 4); }
uint64_t read_u64(Reader *reader) { return read_number(reader, 8); }

uint64_t read_uleb(Reader *reader) {
  uint64_t value = 0;
  for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
    byte = read_u8(reader);
    value |= (uint64_t)(byte & 0x7f) << shift;
  }
  return value;
}
