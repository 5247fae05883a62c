// Reads, checks and writes NAME.dist-info/RECORD, which lists the files of a Python package, both
// in a wheel and once it is installed. It is a CSV file. A row has a file's path, "ALGORITHM=HASH"
// and its size; the last two may be empty.
#include "package/package.h"

#include <blake2.h>
#include <csv.h>
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/nettle-meta.h>
#include <string.h>

typedef struct RowParser {
  Arena *arena;
  WheelRecord *record;
  const char *fields[3];
  size_t count;
  bool is_malformed;
} RowParser;

static void add_field(void *text, size_t size, void *data) {
  RowParser *parser = data;
  if (parser->count == countof(parser->fields) || (size && memchr(text, 0, size)))
    parser->is_malformed = true;
  else
    parser->fields[parser->count++] = str_of_span(parser->arena, span_of(size ? text : "", size));
}

static void end_row(int ending, void *data) {
  RowParser *parser = data;
  (void)ending;
  while (parser->count < countof(parser->fields)) parser->fields[parser->count++] = "";
  vec_push(parser->arena, &parser->record->files,
           (ListedFile){parser->fields[0], parser->fields[1], parser->fields[2]});
  parser->count = 0;
}

// Tells libcsv that no character is a space to trim, since a path may start or end with one.
static int is_blank(unsigned char letter) { return (void)letter, false; }

static void free_parser(void *csv) { csv_free(csv); }

bool wheel_record_read(Context *ctx, const char *name, Span text, WheelRecord *record) {
  *record = (WheelRecord){.line_end = span_contains(text, "\r\n") ? "\r\n" : "\n"};
  RowParser parser = {ctx->arena, .record = record};
  struct csv_parser csv;
  csv_init(&csv, 0);
  csv_set_space_func(&csv, is_blank);
  arena_hold(ctx->arena, &(ArenaHold){.release = free_parser, .data = &csv});
  bool ok = csv_parse(&csv, text.data, text.size, add_field, end_row, &parser) == text.size &&
            csv_fini(&csv, add_field, end_row, &parser) == 0;
  arena_release(ctx->arena);
  return (ok && !parser.is_malformed) ||
         fail(ctx, "damaged-input", "%s is no list of paths, hashes and sizes", name);
}

static void write_field(Buffer *out, const char *field, const char *end) {
  if (strpbrk(field, ",\"\r\n")) {
    size_t size = csv_write(NULL, 0, field, strlen(field));
    csv_write(buffer_grow(out, size), size, field, strlen(field));
  } else {
    buffer_add_text(out, field);
  }
  buffer_add_text(out, end);
}

Span wheel_record_text(Arena *arena, const WheelRecord *record) {
  Buffer out = {.arena = arena};
  vec_each(file, &record->files) {
    write_field(&out, file->path, ",");
    write_field(&out, file->hash, ",");
    write_field(&out, file->size, record->line_end);
  }
  return buffer_span(&out);
}

enum { CHUNK_SIZE = 4 << 20, STATE_ALIGNMENT = 64 };

// Nettle has no BLAKE2, so this macro wraps that of libb2 as one of Nettle's hashes.
#define BLAKE2_AS_NETTLE(name, digest_size)                                                        \
  static void name##_start(void *state) { name##_init(state, digest_size); }                       \
  static void name##_add(void *state, size_t size, const uint8_t *data) {                          \
    name##_update(state, data, size);                                                              \
  }                                                                                                \
  static void name##_end(void *state, size_t size, uint8_t *out) {                                 \
    name##_final(state, out, size);                                                                \
  }                                                                                                \
  static const struct nettle_hash name##_hash = {                                                  \
      #name, sizeof(name##_state), digest_size, 0, name##_start, name##_add, name##_end};

BLAKE2_AS_NETTLE(blake2b, BLAKE2B_OUTBYTES)
BLAKE2_AS_NETTLE(blake2s, BLAKE2S_OUTBYTES)

static const struct nettle_hash *find(const char *algorithm) {
  if (str_equal(algorithm, blake2b_hash.name)) return &blake2b_hash;
  return str_equal(algorithm, blake2s_hash.name) ? &blake2s_hash : nettle_lookup_hash(algorithm);
}

// Returns the hash of `bytes` by the algorithm that has this name in Python's hashlib, or an empty
// span if that is unknown.
static Span hash_of(Context *ctx, const char *algorithm, Span bytes) {
  const struct nettle_hash *hash = find(algorithm);
  if (!hash) return (Span){0};
  uint8_t *state = arena_alloc(ctx->arena, hash->context_size + STATE_ALIGNMENT, 1),
          *out = arena_alloc(ctx->arena, hash->digest_size, 1);
  state += -(uintptr_t)state % STATE_ALIGNMENT;
  hash->init(state);
  for (size_t at = 0; at < bytes.size; at += CHUNK_SIZE) {
    size_t left = bytes.size - at;
    Span chunk = span_of(bytes.data + at, left < CHUNK_SIZE ? left : CHUNK_SIZE);
    hash->update(state, chunk.size, chunk.data);
    file_release_if_mapped(ctx, chunk);
  }
  hash->digest(state, hash->digest_size, out);
  return span_of(out, hash->digest_size);
}

static const char *algorithm_of(Arena *arena, const ListedFile *file) {
  return str_of_span(arena, span_of(file->hash, strcspn(file->hash, "=")));
}

// Spells a hash as RECORD does: in base64 with the alphabet for URLs, and with no padding.
static const char *base64_of(Arena *arena, Span hash) {
  struct base64_encode_ctx encoder;
  char *text = arena_alloc(arena, 2 * hash.size + 4, 1);
  base64url_encode_init(&encoder);
  base64_encode_final(&encoder, text + base64_encode_update(&encoder, text, hash.size, hash.data));
  text[strcspn(text, "=")] = '\0';
  return text;
}

// Returns whether `text` is a spelling of `hash`. Some tools pad the base64, or write hexadecimal.
static bool spells(Arena *arena, const char *text, Span hash) {
  char *hexadecimal = arena_alloc(arena, BASE16_ENCODE_LENGTH(hash.size) + 1, 1);
  base16_encode_update(hexadecimal, hash.size, hash.data);
  const char *padding = str_after(text, base64_of(arena, hash));
  return (padding && !padding[strspn(padding, "=")]) || str_equal(text, hexadecimal);
}

RowMatch listed_file_check(Context *ctx, const ListedFile *file, Span contents) {
  if (*file->size && !str_equal(file->size, str_format(ctx->arena, "%zu", contents.size)))
    return ROW_DIFFERS;
  if (!*file->hash) return ROW_MATCHES;
  Span hash = hash_of(ctx, algorithm_of(ctx->arena, file), contents);
  const char *sign = strchr(file->hash, '=');
  if (!hash.size || !sign) return ROW_HAS_UNKNOWN_HASH;
  return spells(ctx->arena, sign + 1, hash) ? ROW_MATCHES : ROW_DIFFERS;
}

ListedFile listed_file_renew(Context *ctx, const ListedFile *file, Span contents) {
  Arena *arena = ctx->arena;
  ListedFile row = *file;
  const char *algorithm = algorithm_of(arena, file);
  if (*file->hash)
    row.hash =
        str_format(arena, "%s=%s", algorithm, base64_of(arena, hash_of(ctx, algorithm, contents)));
  if (*file->size) row.size = str_format(arena, "%zu", contents.size);
  return row;
}
