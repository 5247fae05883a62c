// Recognises packed files by their first bytes, and holds what the readers of zip and tar share:
// the limit on unpacked sizes, and the unpacking of one file.
#include "package/private.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LIMIT_GIB = 32, LIMIT_GROWTH = 20, CHUNK_SIZE = 64 << 10, SMALL_SIZE = 1 << 20 };

// The bytes that a format has at a fixed offset.
typedef struct Signature {
  PackedKind kind;
  const char *format;
  size_t offset;
  const char *bytes;
} Signature;

static const Signature signatures[] = {
    {PACKED_ZIP, "zip", 0, "PK\3\4"},
    {PACKED_ZIP, "zip", 0, "PK\5\6"},
    {PACKED_STREAM, "gzip", 0, "\x1f\x8b\x08"},
    {PACKED_STREAM, "xz", 0, "\xfd\x37zXZ"},
    {PACKED_STREAM, "bzip2", 4, "1AY&SY"},
    {PACKED_STREAM, "zstd", 0, "\x28\xb5\x2f\xfd"},
    {PACKED_STREAM, "zstd", 1, "\x2a\x4d\x18"}, // A skippable frame, as pzstd writes first
    {PACKED_STREAM, "LZ4", 0, "\x04\x22\x4d\x18"},
    {PACKED_STREAM, "LZ4", 0, "\x02\x21\x4c\x18"},
    {PACKED_STREAM, "lzip", 0, "LZIP\1"},
    {PACKED_UNREADABLE, "7z", 0, "7z\xbc\xaf\x27\x1c"},
    {PACKED_UNREADABLE, "RAR", 0, "Rar!\x1a\x07"},
    {PACKED_UNREADABLE, "rpm", 0, "\xed\xab\xee\xdb"},
    {PACKED_UNREADABLE, "cabinet", 0, "MSCF"},
    {PACKED_UNREADABLE, "SquashFS", 0, "hsqs"},
    {PACKED_UNREADABLE, "cpio", 0, "07070"},
    {PACKED_UNREADABLE, "compress", 0, "\x1f\x9d\x90"},
    {PACKED_UNREADABLE, "lzop", 0, "\x89LZO"},
    {PACKED_STREAM, "tar", 257, "ustar"},
};

// Returns whether the file starts like text, with no control characters. A text may happen to hold
// a signature that is made of letters.
static bool is_text(Span bytes) {
  for (size_t i = 0; i < bytes.size && i < 512; i++)
    if (bytes.data[i] < '\t' || (bytes.data[i] > '\r' && bytes.data[i] < ' ')) return false;
  return true;
}

PackedKind packed_kind(Span bytes, const char **format) {
  for (const Signature *each = signatures; each < signatures + countof(signatures); each++) {
    Span start;
    if (!span_slice(bytes, each->offset, strlen(each->bytes), &start) ||
        !span_starts(start, each->bytes) || is_text(bytes))
      continue;
    if (format) *format = each->format;
    return each->kind;
  }
  if (format) *format = "a script with a payload";
  return span_starts(bytes, "#!") && memchr(bytes.data, 0, bytes.size) ? PACKED_UNREADABLE
                                                                       : PACKED_NOT;
}

uint64_t packed_limit(uint64_t size) {
  uint64_t least = (uint64_t)LIMIT_GIB << 30;
  return size > least / LIMIT_GROWTH ? size * LIMIT_GROWTH : least;
}

bool packed_spend(Context *ctx, const char *name, uint64_t *room, uint64_t size) {
  bool fits = size <= *room;
  *room -= fits ? size : *room;
  return fits || fail(ctx, "limit-exceeded",
                      "%s unpacks to more than the limit of %d GiB, and to over %d times its size",
                      name, LIMIT_GIB, LIMIT_GROWTH);
}

// Writes `bytes`, and then the rest of `source` unless that is NULL, to a temporary file, and maps
// that file as `bytes`. `got` gets the result of the last read. The file is removed once it is
// mapped, so one name serves for all, and files_unchanged must not be called on this context.
static bool spool(Context *ctx, const PackedSource *source, uint64_t most, ssize_t *got,
                  Span *bytes) {
  const char *path = temp_path(ctx, "unpacked");
  if (!path) return false;
  FILE *file = fopen(path, "wbe");
  bool is_written = file && fwrite(bytes->data, 1, bytes->size, file) == bytes->size;
  for (uint64_t size = bytes->size;
       source && size <= most && is_written && !context_interrupted(ctx);) {
    char chunk[CHUNK_SIZE];
    if ((*got = source->read(source->data, chunk, sizeof chunk)) <= 0) break;
    size += (uint64_t)*got;
    is_written = fwrite(chunk, 1, (size_t)*got, file) == (size_t)*got;
  }
  bool ok = (file && fclose(file) == 0 && is_written) ||
            fail(ctx, "cannot-write", "cannot write %s: %s", path, strerror(errno));
  ok = ok && !context_interrupted(ctx) && file_map(ctx, path, bytes);
  unlink(path);
  return ok;
}

bool packed_extract(Context *ctx, const char *title, PackedSource source, uint64_t most,
                    Span *bytes) {
  Buffer start = {.arena = ctx->arena};
  char chunk[CHUNK_SIZE];
  ssize_t got = 0;
  while (start.size <= SMALL_SIZE && (got = source.read(source.data, chunk, sizeof chunk)) > 0)
    buffer_add(&start, chunk, (size_t)got);
  *bytes = buffer_span(&start);
  return (got <= 0 || spool(ctx, &source, most, &got, bytes)) &&
         (got >= 0 ||
          fail(ctx, "damaged-input", "%s is damaged or cut off: it does not unpack", title));
}

bool packed_map(Context *ctx, Span *bytes) {
  return !bytes->size || bytes->size > SMALL_SIZE || spool(ctx, NULL, 0, NULL, bytes);
}
