// clang -flto writes LLVM bitcode: a run of blocks, two of which hold one blob each, a symbol table
// made for linkers and its strings. Nothing else is decoded.
#include "elf/private.h"

enum { BLOCK_STRINGS = 23, BLOCK_SYMBOLS = 25 };
enum { DEFINE_ABBREVIATION = 2, FIRST_ABBREVIATION = 4, ENCODING_BLOB = 5 };
enum { SYMBOL_RANGE_OFFSET = 28, SYMBOL_SIZE = 24 };
enum {
  FLAG_VISIBILITY = 0x3,
  VISIBILITY_HIDDEN = 1,
  FLAG_UNDEFINED = 1 << 3,
  FLAG_WEAK = 1 << 4,
  FLAG_COMMON = 1 << 5,
  FLAG_GLOBAL = 1 << 10,
  FLAG_FORMAT_SPECIFIC = 1 << 11,
  FLAG_EXECUTABLE = 1 << 13,
};

typedef struct Bits {
  Span bytes;
  uint64_t at;
} Bits;

static uint64_t read_fixed(Bits *bits, unsigned width) {
  uint64_t value = 0;
  for (unsigned i = 0; i < width && i < 64; i++, bits->at++)
    if (bits->at / 8 < bits->bytes.size)
      value |= (uint64_t)(bits->bytes.data[bits->at / 8] >> bits->at % 8 & 1) << i;
  return value;
}

static uint64_t read_variable(Bits *bits, unsigned width) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += width - 1) {
    value |= read_fixed(bits, width - 1) << shift;
    if (!read_fixed(bits, 1)) break;
  }
  return value;
}

static Span read_aligned(Bits *bits, uint64_t size) {
  Span bytes;
  span_slice(bits->bytes, (bits->at + 31) / 32 * 4, size, &bytes);
  return bytes;
}

// The block defines one abbreviation, [a literal code, a blob], and uses it once.
static Span block_blob(Span block, unsigned width) {
  Bits bits = {block, 0};
  if (read_fixed(&bits, width) != DEFINE_ABBREVIATION || read_variable(&bits, 5) != 2 ||
      !read_fixed(&bits, 1))
    return (Span){0};
  read_variable(&bits, 8);
  if (read_fixed(&bits, 1) || read_fixed(&bits, 3) != ENCODING_BLOB ||
      read_fixed(&bits, width) != FIRST_ABBREVIATION)
    return (Span){0};
  uint64_t size = read_variable(&bits, 6);
  return read_aligned(&bits, size);
}

static Span find_blob(Span bytes, unsigned wanted) {
  for (Reader reader = reader_at(bytes, 4); reader_left(&reader) >= 8;) {
    Bits header = {read_bytes(&reader, 4), 2};
    uint64_t id = read_variable(&header, 8), width = read_variable(&header, 4);
    Span block = read_bytes(&reader, 4 * (uint64_t)read_u32(&reader));
    if (id == wanted) return block_blob(block, (unsigned)width);
  }
  return (Span){0};
}

bool host_symbols_of_bitcode(Context *ctx, const char *name, Span bytes, HostSymbols *symbols) {
  *symbols = (HostSymbols){0};
  Span strings = find_blob(bytes, BLOCK_STRINGS);
  Reader table = reader_at(find_blob(bytes, BLOCK_SYMBOLS), SYMBOL_RANGE_OFFSET);
  uint32_t first = read_u32(&table), count = read_u32(&table);
  table.offset = first;
  for (uint32_t i = 0; i < count && !table.failed; i++) {
    Reader row = reader_at(read_bytes(&table, SYMBOL_SIZE), 0);
    uint32_t offset = read_u32(&row), size = read_u32(&row);
    read_bytes(&row, 12);
    uint32_t flags = read_u32(&row);
    Span text;
    table.failed |= !span_slice(strings, offset, size, &text);
    if (!(flags & FLAG_GLOBAL) || flags & FLAG_FORMAT_SPECIFIC) continue;
    vec_push(ctx->arena, symbols,
             (HostSymbol){str_of_span(ctx->arena, text), !(flags & FLAG_UNDEFINED),
                          flags & FLAG_WEAK, flags & FLAG_COMMON,
                          (flags & FLAG_VISIBILITY) == VISIBILITY_HIDDEN, flags & FLAG_EXECUTABLE});
  }
  return !table.failed || report_damage(ctx, name, 0, "LLVM bitcode with no whole symbol table");
}
