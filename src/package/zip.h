// Zip files, and so Python's wheels and conda's packages. Entries are unpacked only when they are
// asked for, and never under their own names.
#pragma once
#include "package/libzip.h"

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
