// Reads the symbols of LLVM bitcode, which clang writes in place of an object under -flto.
//
// After a 4-byte magic, bitcode is a run of blocks. Each starts with a word that gives its id and a
// word that gives its length, so it can be skipped. The contents of a block are a stream of bits.
// Two blocks hold one *blob* each, which is a run of plain bytes: a symbol table that LLVM makes
// for linkers, and the strings that the table refers to. Nothing else is decoded here.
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

// A position in a stream of bits. Bits past the end read as 0.
typedef struct BitReader {
  Span bytes;
  uint64_t at;
} BitReader;

static uint64_t read_fixed(BitReader *bits, unsigned width) {
  uint64_t value = 0;
  for (unsigned i = 0; i < width && i < 64; i++, bits->at++)
    if (bits->at / 8 < bits->bytes.size)
      value |= (uint64_t)(bits->bytes.data[bits->at / 8] >> bits->at % 8 & 1) << i;
  return value;
}

// Reads a number that is stored in chunks of `width` bits, whose top bit says that another follows.
static uint64_t read_variable(BitReader *bits, unsigned width) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += width - 1) {
    value |= read_fixed(bits, width - 1) << shift;
    if (!read_fixed(bits, 1)) break;
  }
  return value;
}

static Span read_aligned(BitReader *bits, uint64_t size) {
  Span bytes;
  span_slice(bits->bytes, (bits->at + 31) / 32 * 4, size, &bytes);
  return bytes;
}

// Returns the blob of a block, or nothing if the block has another form. Such a block defines one
// abbreviation (a layout for records) with a literal code and a blob, and then has one record of
// that layout. `width` is the number of bits in the code that starts each of the two.
static Span block_blob(Span block, unsigned width) {
  BitReader bits = {block, 0};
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
    BitReader header = {read_bytes(&reader, 4), 2};
    uint64_t id = read_variable(&header, 8), width = read_variable(&header, 4);
    Span block = read_bytes(&reader, 4 * (uint64_t)read_u32(&reader));
    if (id == wanted) return block_blob(block, (unsigned)width);
  }
  return (Span){0};
}

// The table's header gives the offset and count of its rows. A row has the offset and size of the
// name, three words that are not needed here, and the flags.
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
