// Reads the containers in which clang's new offload driver keeps device code. A container of
// version 1 has this layout, where offsets count from its start:
//
//   header   magic, u32 version, u64 size, u64 the entry's offset, u64 the entry's size
//   entry    u16 kind of image, u16 language, u32 flags, u64 the strings' offset, u64 their count,
//            u64 the image's offset, u64 its size
//   strings  pairs of u64 offsets, of a key and its value
//
// The key "arch" gives the image's architecture.
#include "elf/private.h"

#include "runtime/runtime.h"

#include <string.h>

#define MAGIC "\x10\xff\x10\xad"

enum { VERSION = 1, HEADER_SIZE = 32 };

// Returns the value of `key`. That is "" if the key is absent, and NULL if the table is damaged.
static const char *find_string(Span container, uint64_t table, uint64_t count, const char *key) {
  Reader pairs = reader_at(container, table);
  for (uint64_t i = 0; i < count && !pairs.failed; i++) {
    uint64_t name = read_u64(&pairs), value = read_u64(&pairs);
    if (str_equal(span_string(container, name), key)) return span_string(container, value);
  }
  return pairs.failed ? NULL : "";
}

// Reads the container at the start of `bytes`. Returns its size, or 0 if it is not whole.
static uint64_t read_container(Span bytes, OffloadImage *image) {
  Reader header = reader_at(bytes, 8);
  uint64_t size = read_u64(&header), place = read_u64(&header);
  Span container;
  if (!span_starts(bytes, MAGIC) || size < HEADER_SIZE || !span_slice(bytes, 0, size, &container))
    return 0;
  Reader entry = reader_at(container, place);
  read_u16(&entry); // The kind, which the image's own bytes tell better
  image->is_cuda = read_u16(&entry) == OFFLOAD_CUDA;
  read_u32(&entry);
  uint64_t strings = read_u64(&entry), count = read_u64(&entry);
  uint64_t start = read_u64(&entry), length = read_u64(&entry);
  image->arch = find_string(container, strings, count, "arch");
  image->offset += start;
  return !entry.failed && image->arch && span_slice(container, start, length, &image->bytes) ? size
                                                                                             : 0;
}

static bool is_known(Span bytes) {
  Reader version = reader_at(bytes, 4);
  return span_starts(bytes, MAGIC) && read_u32(&version) == VERSION;
}

bool offload_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Offload *offload) {
  for (size_t at = 0; at < bytes.size;) {
    Span rest = span_of(bytes.data + at, bytes.size - at);
    OffloadImage image = {.offset = offset + at};
    if (!rest.data[0]) { // `ld -r` may pad between its inputs
      at++;
      continue;
    }
    if (!is_known(rest)) return offload->has_unknown = true;
    uint64_t size = read_container(rest, &image);
    if (!size) return report_damage(ctx, name, offset + at, "no whole container of offload code");
    vec_push(ctx->arena, &offload->images, image);
    at += size;
  }
  return true;
}

// Returns the first run of whole containers in `bytes`, or an empty span if there is none.
static Span find_containers(Span bytes) {
  const uint8_t *end = bytes.data + bytes.size, *start = bytes.data;
  for (; (start = memmem(start, (size_t)(end - start), MAGIC, sizeof MAGIC - 1)); start++) {
    Span rest = span_of(start, (size_t)(end - start));
    for (uint64_t size = 0; is_known(rest) && (size = read_container(rest, &(OffloadImage){0}));)
      rest = span_of(rest.data + size, rest.size - size);
    if (rest.data != start) return span_of(start, (size_t)(rest.data - start));
  }
  return (Span){0};
}

// Bitcode holds the bytes of OFFLOAD_VARIABLE one after another, but they may start at any bit. So
// the file is searched at each of the eight shifts, and nothing else of it is decoded.
bool offload_read_bitcode(Context *ctx, const char *name, Span bitcode, Offload *offload) {
  if (!span_contains(bitcode, OFFLOAD_VARIABLE)) return true;
  uint8_t *shifted = arena_alloc(ctx->arena, bitcode.size, 1);
  for (unsigned shift = 0; shift < 8; shift++) {
    for (size_t i = 0; i + 1 < bitcode.size; i++)
      shifted[i] = (uint8_t)((bitcode.data[i] | bitcode.data[i + 1] << 8) >> shift);
    Span found = find_containers(span_of(shifted, bitcode.size));
    if (found.size) return offload_read(ctx, name, found, (size_t)(found.data - shifted), offload);
  }
  return offload->has_unknown = true;
}

bool offload_is_in(Span bytes) {
  Elf64_Ehdr header;
  Elf64_Shdr names;
  Span text;
  if (!elf_header(bytes, &header)) return span_contains(bytes, OFFLOAD_VARIABLE);
  Reader table = reader_at(bytes, header.e_shoff);
  read_into(&table, &names, sizeof names);
  uint64_t index = header.e_shstrndx == SHN_XINDEX ? names.sh_link : header.e_shstrndx;
  table.offset = header.e_shoff + index * sizeof names;
  read_into(&table, &names, sizeof names);
  return span_slice(bytes, names.sh_offset, names.sh_size, &text) &&
         span_contains(text, OFFLOAD_SECTION);
}
