// minizip is handed packed bytes only. That spares it the entries which stay, and lets the others
// be deflated on every core: each chunk ends on a byte, so the chunks simply follow one another.
#include "format/zip_writer.h"

#include "base/file.h"
#include "base/parallel.h"

#include <errno.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <string.h>

enum {
  CHUNK_SIZE = 512 << 10,
  CHUNK_ROOM = CHUNK_SIZE + CHUNK_SIZE / 8,
  BATCH = 32,
  WINDOW_SIZE = 1 << MAX_WBITS,
  NAME_IS_UTF8 = 0x800
};

typedef struct ZipWriter {
  Context *ctx;
  const Zip *zip;
  const char *name;
  zipFile out;
  uint8_t *room; // For a batch of chunks
  Span contents;
  size_t batch_start, sizes[BATCH]; // A size of 0 is a failure
} ZipWriter;

static bool check(const ZipWriter *writer, int status) {
  return status == ZIP_OK ||
         fail(writer->ctx, "cannot-write", "cannot write %s: %s", writer->name, strerror(errno));
}

static bool start_entry(ZipWriter *writer, const ZipEntry *entry, const unz_file_info64 *old,
                        int method, uint64_t size) {
  zip_fileinfo info = {
      .dosDate = old->dosDate, .internal_fa = old->internal_fa, .external_fa = old->external_fa};
  bool is_large = size + size / 8 >= UINT32_MAX;
  return check(writer,
               zipOpenNewFileInZip4_64(writer->out, entry->name, &info, NULL, 0, NULL, 0, NULL,
                                       method, Z_DEFAULT_COMPRESSION, true, -MAX_WBITS,
                                       DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY, NULL, 0, old->version,
                                       old->flag & NAME_IS_UTF8, is_large));
}

static bool cannot_copy(const ZipWriter *writer, const ZipEntry *entry) {
  return fail(writer->ctx, "damaged-input", "%s is damaged or cut off",
              zip_entry_title(writer->ctx->arena, writer->zip, entry));
}

static bool copy_entry(ZipWriter *writer, const ZipEntry *entry, const unz_file_info64 *old) {
  unzFile in = writer->zip->reader;
  int method = 0, level = 0, got = 0;
  if (unzOpenCurrentFile2(in, &method, &level, true) != UNZ_OK) return cannot_copy(writer, entry);
  bool ok = start_entry(writer, entry, old, method, entry->size);
  uint64_t copied = 0;
  while (ok && (got = unzReadCurrentFile(in, writer->room, CHUNK_SIZE)) > 0) {
    ok = check(writer, zipWriteInFileInZip(writer->out, writer->room, (unsigned)got));
    copied += (uint64_t)got;
  }
  unzCloseCurrentFile(in);
  return ok && (copied == entry->stored_size || cannot_copy(writer, entry)) &&
         check(writer, zipCloseFileInZipRaw64(writer->out, entry->size, old->crc));
}

static void deflate_chunk(void *data, size_t index) {
  ZipWriter *writer = data;
  size_t start = writer->batch_start + index * CHUNK_SIZE, left = writer->contents.size - start;
  z_stream stream = {.next_in = (Bytef *)writer->contents.data + start,
                     .avail_in = left < CHUNK_SIZE ? (uInt)left : CHUNK_SIZE,
                     .next_out = writer->room + index * CHUNK_ROOM,
                     .avail_out = CHUNK_ROOM};
  writer->sizes[index] = 0;
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, -MAX_WBITS, DEF_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    return;
  if (start) deflateSetDictionary(&stream, stream.next_in - WINDOW_SIZE, WINDOW_SIZE);
  if (deflate(&stream, left <= CHUNK_SIZE ? Z_FINISH : Z_SYNC_FLUSH) >= Z_OK && stream.avail_out)
    writer->sizes[index] = CHUNK_ROOM - stream.avail_out;
  deflateEnd(&stream);
}

static bool write_batch(ZipWriter *writer, Span batch) {
  size_t count = (batch.size + CHUNK_SIZE - 1) / CHUNK_SIZE;
  if (!parallel_each(writer->ctx, NULL, count, deflate_chunk, writer)) return false;
  for (size_t i = 0; i < count; i++) {
    errno = ENOMEM;
    if (!check(writer, writer->sizes[i]
                           ? zipWriteInFileInZip(writer->out, writer->room + i * CHUNK_ROOM,
                                                 (unsigned)writer->sizes[i])
                           : ZIP_ERRNO))
      return false;
  }
  return true;
}

static bool replace_entry(ZipWriter *writer, const ZipEntry *entry, const unz_file_info64 *old,
                          const char *path) {
  if (!file_map(writer->ctx, path, &writer->contents)) return false;
  size_t size = writer->contents.size, most = (size_t)BATCH * CHUNK_SIZE;
  uLong crc = 0;
  if (!start_entry(writer, entry, old, size ? Z_DEFLATED : 0, size)) return false;
  for (writer->batch_start = 0; writer->batch_start < size; writer->batch_start += most) {
    size_t left = size - writer->batch_start;
    Span batch = span_of(writer->contents.data + writer->batch_start, left < most ? left : most);
    if (!write_batch(writer, batch)) return false;
    crc = crc32(crc, batch.data, (uInt)batch.size);
    file_release(batch);
  }
  return check(writer, zipCloseFileInZipRaw64(writer->out, size, crc));
}

static bool write_entry(ZipWriter *writer, const ZipEntry *entry, const char *path) {
  unz_file_info64 old;
  if (context_interrupted(writer->ctx) || !zip_seek(writer->ctx, writer->zip, entry)) return false;
  if (unzGetCurrentFileInfo64(writer->zip->reader, &old, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK)
    return cannot_copy(writer, entry);
  return path ? replace_entry(writer, entry, &old, path) : copy_entry(writer, entry, &old);
}

bool zip_rewrite(Context *ctx, const Zip *zip, const char *const *paths, const char *output,
                 const char *name) {
  ZipWriter writer = {ctx, zip, name, .room = arena_alloc(ctx->arena, BATCH, CHUNK_ROOM)};
  writer.out = zipOpen64(output, APPEND_STATUS_CREATE);
  bool ok = check(&writer, writer.out ? ZIP_OK : ZIP_ERRNO);
  vec_each(entry, &zip->entries) ok = ok && write_entry(&writer, entry, paths[entry_at]);
  int status = writer.out ? zipClose(writer.out, NULL) : ZIP_OK;
  return ok && check(&writer, status);
}
