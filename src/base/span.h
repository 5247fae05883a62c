// Borrowed bytes, and the bounds-checked reader under every parser. Numbers are little endian.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Span {
  const uint8_t *data;
  size_t size;
} Span;

Span span_of(const void *data, size_t size);
Span span_of_text(const char *text);
bool span_equal(Span a, Span b);
bool span_starts(Span span, const char *prefix);
bool span_contains(Span span, const char *text);
// False, leaving `slice` empty, unless the range lies inside `span`.
bool span_slice(Span span, uint64_t offset, uint64_t size, Span *slice);
// The string at `offset`, or NULL unless it ends inside `span`.
const char *span_string(Span span, uint64_t offset);

// A read past the end sets `failed` and gives zeros, so a parser checks once after a run of reads.
typedef struct Reader {
  Span span;
  uint64_t offset;
  bool failed;
} Reader;

Reader reader_at(Span span, uint64_t offset);
size_t reader_left(const Reader *reader);
Span read_bytes(Reader *reader, uint64_t size);
void read_into(Reader *reader, void *value, size_t size);
const char *read_string(Reader *reader); // NUL-ended; "" on failure
uint8_t read_u8(Reader *reader);
uint16_t read_u16(Reader *reader);
uint32_t read_u32(Reader *reader);
uint64_t read_u64(Reader *reader);
uint64_t read_uleb(Reader *reader); // Seven bits in each byte, as in DWARF
