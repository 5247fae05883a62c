// Gives an entry's unpacked bytes a chunk at a time, since one cubin may be larger than the library
// that holds it. Nothing here reports a message, so any thread may use a stream.
#include "shrink/private.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { CHUNK_SIZE = 256 << 10, USUAL_WINDOW = 8 << 20, LARGEST_WINDOW_LOG = 30 };

CodeStream stream_open(const FatbinEntry *entry) {
  CodeStream stream = {.entry = entry};
  if (!entry->packing) return stream;
  bool is_zstd = entry->packing == PACKING_ZSTD;
  stream.room = malloc(is_zstd ? CHUNK_SIZE : entry->size + 1);
  stream.zstd = is_zstd ? ZSTD_createDCtx() : NULL;
  stream.is_short_of_memory = !stream.room || (is_zstd && !stream.zstd);
  stream.failed = stream.is_short_of_memory || (!is_zstd && !fatbin_decompress(entry, stream.room));
  if (stream.zstd) ZSTD_DCtx_setParameter(stream.zstd, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
  return stream;
}

// Unpacks the next `size` bytes of a zstd frame, and returns false if it is damaged. zstd is
// offered a whole chunk even for the last bytes, which exposes a frame that holds more than its
// entry says.
static bool unpack_chunk(CodeStream *stream, size_t size) {
  Span payload = stream->entry->payload;
  ZSTD_inBuffer in = {payload.data, payload.size, stream->taken};
  ZSTD_outBuffer out = {stream->room, CHUNK_SIZE, 0};
  size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
  stream->is_short_of_memory = ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation;
  file_release(span_of(payload.data + stream->taken, in.pos - stream->taken));
  stream->taken = in.pos;
  bool is_last = stream->given + size == stream->entry->size;
  return !ZSTD_isError(status) && out.pos == size && (!is_last || (!status && in.pos == in.size));
}

Span stream_next(CodeStream *stream) {
  const FatbinEntry *entry = stream->entry;
  uint64_t left = entry->size - stream->given, start = stream->given;
  size_t size = left < CHUNK_SIZE ? left : CHUNK_SIZE;
  if (stream->failed || !size || (stream->failed = stream->zstd && !unpack_chunk(stream, size)))
    return (Span){0};
  stream->given += size;
  if (entry->packing) return span_of(stream->room + (stream->zstd ? 0 : start), size);
  if (start) file_release(span_of(entry->payload.data + start - CHUNK_SIZE, CHUNK_SIZE));
  return span_of(entry->payload.data + start, size);
}

void stream_close(CodeStream *stream) {
  ZSTD_freeDCtx(stream->zstd);
  free(stream->room);
  file_release(stream->entry->payload);
}

uint64_t stream_memory(const FatbinEntry *entry) {
  if (entry->packing == PACKING_LZ4) return entry->size + entry->payload.size;
  uint64_t window = entry->size < USUAL_WINDOW ? entry->size : USUAL_WINDOW;
  return (entry->packing ? window : 0) + (uint64_t)2 * CHUNK_SIZE;
}
