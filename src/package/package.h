// The `package` room reads the files that hold other files, for `shrink` and `inspect`: zips such
// as Python's wheels, tar archives and compressed files. It also rewrites a zip, and knows the
// RECORD that lists a Python package's files. It knows nothing of CUDA.
//
// Its inputs are not trusted. Nothing is written under a name that an archive gives, and there is a
// limit on how much one may unpack to. Start with packed_kind, which tells the reader to use.
#pragma once
#include "base/base.h"

// ---- Recognising packed files, and their limits (packed.c) ----

typedef enum PackedKind {
  PACKED_NOT,
  PACKED_ZIP,        // zip_read reads it
  PACKED_STREAM,     // A tar archive, a compressed file, or both. tar_open reads it
  PACKED_UNREADABLE, // A format that cuweld knows and does not open, such as 7z or rpm
} PackedKind;

// Tells how a file is packed. `format`, unless it is NULL, gets the name of the format.
PackedKind packed_kind(Span bytes, const char **format);

// Returns how many bytes a packed file of this size may unpack to. More is taken for an attack.
uint64_t packed_limit(uint64_t size);
// Subtracts `size` from `room`, which started as a packed_limit. If it does not fit, this reports
// that the file called `name` is past its limit, and returns false.
bool packed_spend(Context *ctx, const char *name, uint64_t *room, uint64_t size);

// zip_unpack and tar_next put a small file in the arena, and map a large one. This makes either a
// mapped file, which it must be before file_release is called on it.
bool packed_map(Context *ctx, Span *bytes);

// ---- Zips (zip.c) ----

typedef struct ZipEntry {
  const char *name;
  uint64_t size; // When it is unpacked
  uint32_t crc;
} ZipEntry;

typedef struct Zip {
  const char *name; // What messages call it
  Span bytes;
  VEC(ZipEntry) entries;
  const struct Libzip *lib;
  struct zip *reader; // libzip's handle, which is closed with the context
} Zip;

// Reads the directory of a zip from file_map. It refuses a zip that would unpack to more than
// packed_limit, or has an entry that is encrypted, is named twice or would leave its folder.
bool zip_read(Context *ctx, const char *name, Span bytes, Zip *zip);
// Unpacks an entry, and checks its size and CRC. The bytes last as long as `ctx`.
bool zip_unpack(Context *ctx, const Zip *zip, const ZipEntry *entry, Span *bytes);
// Names an entry for a message, as "nccl.whl(nvidia/nccl/lib/libnccl.so.2)".
const char *zip_entry_title(Arena *arena, const Zip *zip, const ZipEntry *entry);

// What becomes of one entry in zip_rewrite. With a zeroed change, it is copied as it is stored.
typedef struct ZipChange {
  const char *name;     // Its new name, or NULL
  const char *contents; // The path of a file with its new contents, or NULL
} ZipChange;

// Writes a copy of `zip` with one change for each entry, and renames it to `path`, which messages
// call `title`. The entries keep their order, times and permissions.
bool zip_rewrite(Context *ctx, const Zip *zip, const ZipChange *changes, const char *path,
                 const char *title);

// ---- Tar archives and compressed files (tar.c) ----

typedef struct TarFile {
  const char *name; // NULL for the contents of a compressed file that is no archive
  Span bytes;
} TarFile;

typedef struct Tar {
  const char *name; // What messages call it
  Span bytes;
  uint64_t *room;         // How many more bytes may be unpacked: see packed_spend
  struct archive *reader; // libarchive's handle, which is closed with the context
  bool failed;
} Tar;

bool tar_open(Context *ctx, const char *name, Span bytes, uint64_t *room, Tar *tar);
// Unpacks the next file that is not empty. Its bytes last as long as `ctx`. Returns false at the
// end, and after reporting a fault, which also sets `failed`.
bool tar_next(Context *ctx, Tar *tar, TarFile *file);

// ---- A Python package's RECORD (wheel_record.c) ----

// One row of a RECORD, as text. `hash` is "ALGORITHM=HASH", and it and `size` may be empty.
typedef struct ListedFile {
  const char *path, *hash, *size;
} ListedFile;

typedef struct WheelRecord {
  VEC(ListedFile) files;
  const char *line_end; // "\n" or "\r\n", as the file had it
} WheelRecord;

enum { WHEEL_RECORD_LIMIT = 256 << 20 }; // The largest RECORD that is read

bool wheel_record_read(Context *ctx, const char *name, Span text, WheelRecord *record);
Span wheel_record_text(Arena *arena, const WheelRecord *record);

typedef enum RowMatch { ROW_MATCHES, ROW_DIFFERS, ROW_HAS_UNKNOWN_HASH } RowMatch;

// Compares a file's contents with the size and the hash in its row, where the row has them.
RowMatch listed_file_check(Context *ctx, const ListedFile *file, Span contents);
// Returns the row for a file's new contents. It has the old row's algorithm, which must be known.
ListedFile listed_file_renew(Context *ctx, const ListedFile *file, Span contents);
