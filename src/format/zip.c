#include "format/zip.h"

#include "base/file.h"

#include <errno.h>
#include <minizip/unzip.h>
#include <stdio.h>
#include <string.h>

enum { ENCRYPTED = 1, CHUNK_SIZE = 1 << 16, RELEASE_STEP = 4 << 20 };

// minizip reads the mapped file through these, with a Reader as its stream.
static void *stream_open(void *reader, const void *name, int mode) {
  (void)name, (void)mode;
  return reader;
}

static unsigned long stream_read(void *opaque, void *reader, void *out, unsigned long size) {
  (void)opaque;
  size_t left = reader_left(reader), count = size < left ? size : left;
  if (count) read_into(reader, out, count);
  // A wheel may be large, so the pages that have been passed are given back now and then.
  const Reader *at = reader;
  if (at->offset / RELEASE_STEP != (at->offset - count) / RELEASE_STEP) file_release(at->span);
  return count;
}

static ZPOS64_T stream_tell(void *opaque, void *reader) {
  (void)opaque;
  return ((Reader *)reader)->offset;
}

static long stream_seek(void *opaque, void *stream, ZPOS64_T offset, int origin) {
  (void)opaque;
  Reader *reader = stream;
  if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += reader->offset;
  if (origin == ZLIB_FILEFUNC_SEEK_END) offset += reader->span.size;
  if (offset > reader->span.size) return -1;
  reader->offset = offset;
  return 0;
}

static int stream_is_well(void *opaque, void *reader) {
  (void)opaque, (void)reader;
  return 0;
}

static void close_reader(void *data) {
  Zip *zip = data;
  if (zip->reader) unzClose(zip->reader);
}

static void *open_reader(Context *ctx, Span bytes) {
  Reader *reader = arena_new(ctx->arena, Reader);
  *reader = reader_at(bytes, 0);
  zlib_filefunc64_def calls = {.zopen64_file = stream_open,
                               .zread_file = stream_read,
                               .ztell64_file = stream_tell,
                               .zseek64_file = stream_seek,
                               .zclose_file = stream_is_well,
                               .zerror_file = stream_is_well,
                               .opaque = reader};
  Zip *owner = arena_new(ctx->arena, Zip);
  context_defer(ctx, close_reader, owner);
  return owner->reader = unzOpen2_64("", &calls);
}

bool zip_starts(Span bytes) { return span_starts(bytes, "PK\3\4") || span_starts(bytes, "PK\5\6"); }

const char *zip_entry_title(Arena *arena, const Zip *zip, const ZipEntry *entry) {
  return str_format(arena, "%s(%s)", zip->name, entry->name);
}

static bool is_damaged(Context *ctx, const char *name, const char *what) {
  return fail(ctx, "damaged-input", "%s is damaged or cut off: %s", name, what);
}

// minizip 1.1 leaves the mark that stands for a 64-bit number where the number should be.
static bool lacks_zip64(Context *ctx, const char *name) {
  report_fix(
      ctx,
      report(
          ctx, SEVERITY_ERROR, "limit-exceeded",
          "%s is in the zip64 format, for 2 GiB and more, which this cuweld's minizip cannot read",
          name),
      "unpack it and give cuweld the files, or build cuweld with a newer minizip");
  return false;
}

// Windows' separators and drives count too, since a wheel may be unpacked there.
static bool leaves_folder(Arena *arena, const char *name) {
  Strings parts = str_split(arena, name, "/\\");
  return !parts.count || name[0] == '/' || name[0] == '\\' || name[1] == ':' ||
         strings_contain(&parts, "..");
}

static bool read_entry(Context *ctx, Zip *zip, ZipEntry *entry) {
  unz_file_info64 info;
  unz64_file_pos position;
  char name[UINT16_MAX + 2] = "";
  if (unzGetCurrentFileInfo64(zip->reader, &info, name, sizeof name - 1, NULL, 0, NULL, 0) ||
      unzGetFilePos64(zip->reader, &position) || strlen(name) != info.size_filename)
    return is_damaged(ctx, zip->name, "its directory cannot be read");
  *entry = (ZipEntry){str_copy(ctx->arena, name), info.uncompressed_size, info.compressed_size,
                      position.pos_in_zip_directory, position.num_of_file};
  const char *title = zip_entry_title(ctx->arena, zip, entry);
  if (leaves_folder(ctx->arena, name))
    return fail(ctx, "unsafe-input", "%s would be unpacked outside its folder", title);
  if (info.flag & ENCRYPTED) return fail(ctx, "unsupported-input", "%s is encrypted", title);
  if (entry->size == UINT32_MAX || entry->stored_size == UINT32_MAX) return lacks_zip64(ctx, title);
  if (entry->stored_size > zip->bytes.size) return is_damaged(ctx, title, "it runs past the end");
  return entry->size <= (uint64_t)ZIP_ENTRY_LIMIT_GIB << 30 ||
         fail(ctx, "limit-exceeded", "%s unpacks to more than the limit of %d GiB", title,
              ZIP_ENTRY_LIMIT_GIB);
}

bool zip_read(Context *ctx, const char *name, Span bytes, Zip *zip) {
  *zip = (Zip){name, bytes, .reader = open_reader(ctx, bytes)};
  unz_global_info64 whole;
  if (!zip->reader || unzGetGlobalInfo64(zip->reader, &whole) != UNZ_OK)
    return is_damaged(ctx, name, "it has no zip directory");
  Map names = {0};
  uint64_t size = 0, stored_size = 0;
  for (uint64_t i = 0; i < whole.number_entry; i++) {
    ZipEntry entry;
    if ((i ? unzGoToNextFile(zip->reader) : unzGoToFirstFile(zip->reader)) != UNZ_OK)
      return is_damaged(ctx, name, "its directory cannot be read");
    if (!read_entry(ctx, zip, &entry)) return false;
    if (!map_add(ctx->arena, &names, entry.name))
      return fail(ctx, "unsafe-input", "%s has two entries named %s", name, entry.name);
    if ((stored_size += entry.stored_size) > bytes.size)
      return is_damaged(ctx, name, "its entries overlap");
    if ((size += entry.size) > (uint64_t)ZIP_TOTAL_LIMIT_GIB << 30)
      return fail(ctx, "limit-exceeded", "%s unpacks to more than the limit of %d GiB", name,
                  ZIP_TOTAL_LIMIT_GIB);
    vec_push(ctx->arena, &zip->entries, entry);
  }
  return true;
}

bool zip_seek(Context *ctx, const Zip *zip, const ZipEntry *entry) {
  unz64_file_pos position = {entry->place, entry->number};
  return unzGoToFilePos64(zip->reader, &position) == UNZ_OK ||
         is_damaged(ctx, zip->name, "its directory cannot be read");
}

static bool open_entry(Context *ctx, const Zip *zip, const ZipEntry *entry) {
  unz_file_info64 info;
  if (!zip_seek(ctx, zip, entry)) return false;
  if (unzGetCurrentFileInfo64(zip->reader, &info, NULL, 0, NULL, 0, NULL, 0) == UNZ_OK &&
      info.compression_method != 0 && info.compression_method != Z_DEFLATED)
    return fail(ctx, "unsupported-input",
                "%s is packed by method %u, and cuweld reads only deflate",
                zip_entry_title(ctx->arena, zip, entry), (unsigned)info.compression_method);
  if (unzOpenCurrentFile(zip->reader) == UNZ_OK) return true;
  const char *title = zip_entry_title(ctx->arena, zip, entry);
  return zip->bytes.size > INT32_MAX ? lacks_zip64(ctx, title)
                                     : is_damaged(ctx, title, "its header cannot be read");
}

// minizip checks the CRC if the whole entry was read.
static bool close_entry(Context *ctx, const Zip *zip, const ZipEntry *entry, bool was_read) {
  return (unzCloseCurrentFile(zip->reader) == UNZ_OK && was_read) ||
         is_damaged(ctx, zip_entry_title(ctx->arena, zip, entry), "it does not unpack");
}

static bool read_exactly(const Zip *zip, void *out, size_t size) {
  return !size ||
         (size <= INT32_MAX && unzReadCurrentFile(zip->reader, out, (unsigned)size) == (int)size);
}

bool zip_head(Context *ctx, const Zip *zip, const ZipEntry *entry, size_t size, Span *head) {
  if (size > entry->size) size = entry->size;
  void *out = arena_alloc(ctx->arena, size + 1, 1);
  *head = span_of(out, size);
  return open_entry(ctx, zip, entry) && close_entry(ctx, zip, entry, read_exactly(zip, out, size));
}

bool zip_unpack(Context *ctx, const Zip *zip, const ZipEntry *entry, const char *path) {
  if (!open_entry(ctx, zip, entry)) return false;
  FILE *out = fopen(path, "wbe");
  bool was_read = true, written = out;
  for (uint64_t left = entry->size; left && was_read && written && !context_interrupted(ctx);) {
    char chunk[CHUNK_SIZE];
    size_t size = left < sizeof chunk ? left : sizeof chunk;
    was_read = read_exactly(zip, chunk, size);
    written = !was_read || fwrite(chunk, 1, size, out) == size;
    left -= size;
  }
  if ((out && fclose(out) != 0) || !written)
    written = fail(ctx, "cannot-write", "cannot write %s: %s", path, strerror(errno));
  return close_entry(ctx, zip, entry, was_read) && written && !context_interrupted(ctx);
}
