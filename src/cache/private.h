// What the files of the `cache` room share, and no other room may call.
#pragma once
#include "cache/cache.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

// ---- cache.c ----

// For a key that cache_get has missed. If the entry is there now, that miss counts as a hit.
bool cache_get_again(Cache *cache, Digest key, Span *value);

// ---- entry ----
// An entry is the file XX/REST, from its key in hexadecimal: this header, then the value.

#define ENTRY_MAGIC "cuweld cache"
enum { ENTRY_VERSION = 1, LARGEST_ENTRY = 1 << 30 };

typedef struct EntryHeader {
  char magic[sizeof ENTRY_MAGIC - 1];
  uint32_t version;
  Digest key, checksum;
} EntryHeader;

// ---- files.c ----

#define CLAIMS_NAME "cuweld-claims" // See claims.h

typedef struct CacheFile {
  const char *path;
  uint64_t size;
  struct timespec used;
  bool is_draft; // Being written, or left by a writer that was killed
} CacheFile;

typedef VEC(CacheFile) CacheFiles;

// Only cuweld's own, least recently used first. False, with errno set, if it cannot be read.
bool cache_files(Arena *arena, const char *folder, CacheFiles *files);
// Whoever may write to the folder may write to `path`, something new in it, whatever our umask.
void cache_share(const char *folder, const char *path);

// ---- ledger.c ----

#define LEDGER_NAME "cuweld-ledger"

// What the last listing of the folder left in it.
typedef struct Sweep {
  uint64_t time, size;
  uint64_t written; // The ledger's, before the listing began
} Sweep;

typedef struct Ledger {
  uint64_t hits, misses;
  uint64_t written; // Bytes, ever
  Sweep sweep;
} Ledger;

// All zero if it is missing or damaged.
Ledger ledger_read(Arena *arena, const char *folder);
// Adds the counts of `change`, takes its sweep if that has a time, and leaves the result in it.
// False, with errno set, if the ledger cannot be written.
bool ledger_update(Arena *arena, const char *folder, Ledger *change);

// ---- upkeep.c ----

// Records `change`, which a new entry made, and evicts entries if the cache is now over `limit`.
void cache_account(Context *ctx, const char *folder, Ledger change, uint64_t limit);
