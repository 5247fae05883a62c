// Reads tar archives and compressed files, through libarchive. No file is ever written under the
// name that the archive gives it.
#include "package/private.h"

#include <archive.h>
#include <archive_entry.h>

// Reports the archive as damaged, and returns false.
static bool is_damaged(Context *ctx, Tar *tar) {
  const char *cause = tar->reader ? archive_error_string(tar->reader) : NULL;
  tar->failed = true;
  return fail(ctx, "damaged-input", "%s is damaged or cut off: %s", tar->name,
              cause ? cause : "it does not unpack");
}

static void close_reader(void *reader) { archive_read_free(reader); }

bool tar_open(Context *ctx, const char *name, Span bytes, uint64_t *room, Tar *tar) {
  static int (*const supports[])(struct archive *) = {
      archive_read_support_filter_gzip,  archive_read_support_filter_xz,
      archive_read_support_filter_bzip2, archive_read_support_filter_zstd,
      archive_read_support_filter_lz4,   archive_read_support_filter_lzip,
      archive_read_support_format_tar,   archive_read_support_format_raw,
      archive_read_support_format_empty};
  *tar = (Tar){name, bytes, room, .reader = archive_read_new()};
  if (!tar->reader) return is_damaged(ctx, tar);
  context_defer(ctx, close_reader, tar->reader);
  // Where libarchive lacks a filter it would run an outside program instead, and returns a warning.
  // That is taken as a failure.
  for (size_t i = 0; i < countof(supports); i++)
    if (supports[i](tar->reader) != ARCHIVE_OK) return is_damaged(ctx, tar);
  return archive_read_open_memory(tar->reader, bytes.data, bytes.size) == ARCHIVE_OK ||
         is_damaged(ctx, tar);
}

static ssize_t read_file(void *reader, void *out, size_t size) {
  return archive_read_data(reader, out, size);
}

bool tar_next(Context *ctx, Tar *tar, TarFile *file) {
  struct archive_entry *entry = NULL;
  bool is_raw = false;
  // A name that is not in the locale's encoding gives a warning, and is used as it is.
  do {
    int status = archive_read_next_header(tar->reader, &entry);
    if (status == ARCHIVE_EOF) return false;
    is_raw = archive_format(tar->reader) == ARCHIVE_FORMAT_RAW;
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) ||
        (is_raw && archive_filter_count(tar->reader) == 1))
      return is_damaged(ctx, tar);
  } while (!is_raw && archive_entry_size(entry) <= 0);
  const char *name = archive_entry_pathname(entry);
  file->name = is_raw ? NULL : str_copy(ctx->arena, name ? name : "?");
  // The size is charged before the file is unpacked, so a huge sparse file is refused before any of
  // its zeros are written.
  uint64_t size = is_raw ? 0 : (uint64_t)archive_entry_size(entry);
  tar->failed = !packed_spend(ctx, tar->name, tar->room, size) ||
                !packed_extract(ctx, tar->name, (PackedSource){read_file, tar->reader},
                                is_raw ? *tar->room : size, &file->bytes) ||
                (is_raw && !packed_spend(ctx, tar->name, tar->room, file->bytes.size));
  file_release(tar->bytes);
  return !tar->failed;
}
