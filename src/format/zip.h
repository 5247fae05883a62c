// Zip files, and so Python's wheels. Entries are unpacked only when they are asked for, and never
// under their own names.
#pragma once
#include "base/context.h"

// No entry may unpack to more than the first, nor all of them together to more than the second.
enum { ZIP_ENTRY_LIMIT_GIB = 8, ZIP_TOTAL_LIMIT_GIB = 32 };

typedef struct ZipEntry {
  const char *name;
  uint64_t size, stored_size;
  uint64_t place, number; // Of its row in the zip's directory
} ZipEntry;

typedef struct Zip {
  const char *name; // For messages
  Span bytes;
  VEC(ZipEntry) entries;
  void *reader; // minizip's, which is closed with the context
} Zip;

bool zip_starts(Span bytes);
// Reads the directory of a file from file_map. Refuses a zip with an entry that is encrypted, named
// twice, past a limit, or would be unpacked outside its folder.
bool zip_read(Context *ctx, const char *name, Span bytes, Zip *zip);
// The entry's first `size` bytes, or all if it is shorter. 4 KiB are enough for file_kind.
bool zip_head(Context *ctx, const Zip *zip, const ZipEntry *entry, size_t size, Span *head);
// Unpacks the entry into a new file at `path`, such as one from temp_path, and checks its CRC.
bool zip_unpack(Context *ctx, const Zip *zip, const ZipEntry *entry, const char *path);
// "nccl.whl(nvidia/nccl/lib/libnccl.so.2)"
const char *zip_entry_title(Arena *arena, const Zip *zip, const ZipEntry *entry);
// Makes the entry the current one of `zip->reader`.
bool zip_seek(Context *ctx, const Zip *zip, const ZipEntry *entry);
