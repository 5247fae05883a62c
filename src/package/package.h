// What other rooms may call of the `package` room.
#pragma once
#include "base/base.h"

#include <sys/types.h>
#include <zip.h>

// ---- hashes.c ----

// Empty if cuweld does not know the algorithm.
Span hash_of(Context *ctx, const char *algorithm, Span bytes);

// ---- libzip.c ----

#define LIBZIP_FUNCTIONS(each)                                                                     \
  each(close) each(discard) each(error_fini) each(error_strerror) each(fclose) each(file_add)      \
      each(file_get_external_attributes) each(file_set_external_attributes) each(file_set_mtime)   \
          each(fopen_index) each(fread) each(get_num_entries) each(open) each(open_from_source)    \
              each(register_cancel_callback_with_state) each(set_file_compression)                 \
                  each(source_buffer_create) each(source_file) each(source_free) each(source_zip)  \
                      each(stat_index) each(strerror)

// libzip 1.10 deprecates zip_source_zip for a function that earlier versions lack.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
typedef struct Libzip {
#define LIBZIP_POINTER(name) __typeof__(zip_##name) *name; // NOLINT(bugprone-macro-parentheses)
  LIBZIP_FUNCTIONS(LIBZIP_POINTER)
} Libzip;
#pragma GCC diagnostic pop

// NULL after reporting that the zip called `name` cannot be read. Any thread may call it.
const Libzip *libzip_load(Context *ctx, const char *name);

// ---- packed.c ----

typedef enum PackedKind {
  PACKED_NOT,
  PACKED_ZIP,        // zip.h reads these
  PACKED_STREAM,     // A tar archive, a compressed file, or both. tar.h reads these
  PACKED_UNREADABLE, // Such as 7z or rpm
} PackedKind;

// `format` may be NULL, and else gets the format's name.
PackedKind packed_kind(Span bytes, const char **format);

// How much a packed file of this size may unpack to. More is taken for an attack.
uint64_t packed_limit(uint64_t size);
// Takes `size` from `room`, or reports that the file called `name` is past its limit.
bool packed_spend(Context *ctx, const char *name, uint64_t *room, uint64_t size);

typedef struct PackedSource {
  ssize_t (*read)(void *data, void *out, size_t size); // As read(2)
  void *data;
} PackedSource;

// Reads a source to its end, or until it has given more than `most` bytes. A large file goes to a
// temporary file, which is mapped, and a small one into the arena.
bool packed_extract(Context *ctx, const char *title, PackedSource source, uint64_t most,
                    Span *bytes);
// Makes what packed_extract gave a mapped file, as file_release needs it to be.
bool packed_map(Context *ctx, Span *bytes);

// ---- tar.c ----

typedef struct TarFile {
  const char *name; // NULL for the contents of a compressed file that is no archive
  Span bytes;       // From packed_extract
} TarFile;

typedef struct Tar {
  const char *name; // For messages
  Span bytes;
  uint64_t *room;         // How much more may be unpacked: see packed.h
  struct archive *reader; // It is closed with the context
  bool failed;
} Tar;

bool tar_open(Context *ctx, const char *name, Span bytes, uint64_t *room, Tar *tar);
// Unpacks the next file with contents, which lasts as long as `ctx`. False at the end, and after
// reporting a fault, which sets `failed`.
bool tar_next(Context *ctx, Tar *tar, TarFile *file);

// ---- wheel_record.c ----

typedef struct ListedFile {
  const char *path, *hash, *size;
} ListedFile;

typedef struct WheelRecord {
  VEC(ListedFile) files;
  const char *line_end;
} WheelRecord;

enum { WHEEL_RECORD_LIMIT = 256 << 20 };

bool wheel_record_read(Context *ctx, const char *name, Span text, WheelRecord *record);
Span wheel_record_text(Arena *arena, const WheelRecord *record);

typedef enum RowMatch { ROW_MATCHES, ROW_DIFFERS, ROW_HAS_UNKNOWN_HASH } RowMatch;

RowMatch listed_file_check(Context *ctx, const ListedFile *file, Span contents);
// The row for new contents, with the old one's algorithm, which must be known.
ListedFile listed_file_renew(Context *ctx, const ListedFile *file, Span contents);

// ---- zip.c ----

typedef struct ZipEntry {
  const char *name;
  uint64_t size;
  uint32_t crc;
} ZipEntry;

typedef struct Zip {
  const char *name; // For messages
  Span bytes;
  VEC(ZipEntry) entries;
  const Libzip *lib;
  zip_t *reader; // It is closed with the context
} Zip;

// Reads the directory of a file from file_map. Refuses a zip with an entry that is encrypted, named
// twice or would be unpacked outside its folder, and one that is past the limit of packed.h.
bool zip_read(Context *ctx, const char *name, Span bytes, Zip *zip);
// Unpacks the entry as packed_extract does, and checks its CRC.
bool zip_unpack(Context *ctx, const Zip *zip, const ZipEntry *entry, Span *bytes);
// "nccl.whl(nvidia/nccl/lib/libnccl.so.2)"
const char *zip_entry_title(Arena *arena, const Zip *zip, const ZipEntry *entry);

// What becomes of one entry. A zeroed one is copied as it is stored.
typedef struct ZipChange {
  const char *name;
  const char *contents; // A file's path
} ZipChange;

// Writes `zip` with a change for each entry, and renames the result to `path`, which messages call
// `title`. The entries' order, times and permissions stay.
bool zip_rewrite(Context *ctx, const Zip *zip, const ZipChange *changes, const char *path,
                 const char *title);
