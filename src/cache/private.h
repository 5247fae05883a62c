// The cache's layout on disk. Its folder holds the entries, one file of locks for claims, and the
// *ledger*, a file of counts. A *draft* is an entry that has not yet been renamed into place.
#pragma once
#include "cache/cache.h"

#include <time.h>

#define CLAIMS_NAME "cuweld-claims"
#define LEDGER_NAME "cuweld-ledger"

// ---- Entries (cache.c) ----
// An entry is the file XX/REST, where XX and REST together are its key in hexadecimal. It holds an
// EntryHeader and then the value.

#define ENTRY_MAGIC "cuweld cache"
enum { ENTRY_VERSION = 1, LARGEST_ENTRY = 1 << 30 };

typedef struct EntryHeader {
  char magic[sizeof ENTRY_MAGIC - 1];
  uint32_t version;
  Digest key, checksum;
} EntryHeader;

// Looks again for a key that cache_get has missed. If the entry is there now, the earlier miss is
// counted as a hit.
bool cache_get_again(Cache *cache, Digest key, Span *value);

// ---- The folder's files (files.c) ----

typedef struct CacheFile {
  const char *path;
  uint64_t size;
  struct timespec used;
  bool is_draft; // It is being written, or was left by a writer that was killed
} CacheFile;

typedef VEC(CacheFile) CacheFiles;

// Lists cuweld's own entries and drafts, the least recently used first. Returns false, with errno
// set, if the folder cannot be read.
bool cache_files(Arena *arena, const char *folder, CacheFiles *files);
// Lets everyone who may write to the cache's folder write to `path`, a new file or folder in it,
// whatever this process's umask.
void cache_share(const char *folder, const char *path);

// ---- Counts and eviction (ledger.c, upkeep.c) ----

// The result of the last sweep, which listed the folder and evicted entries.
typedef struct Sweep {
  uint64_t time, size; // When it ran, and how many bytes it left
  uint64_t written;    // The ledger's `written` before the listing began
} Sweep;

typedef struct Ledger {
  uint64_t hits, misses;
  uint64_t written; // All the bytes that were ever stored
  Sweep sweep;
} Ledger;

// Returns the folder's ledger, which is all zero if the file is missing or damaged.
Ledger ledger_read(Arena *arena, const char *folder);
// Adds the counts of `change` to the ledger, and takes its sweep if that has a time. `change` is
// then set to the updated ledger. Returns false, with errno set, if it cannot be written.
bool ledger_update(Arena *arena, const char *folder, Ledger *change);
// Records the `change` that a new entry made, and evicts entries if the cache is now over `limit`.
void cache_account(Context *ctx, const char *folder, Ledger change, uint64_t limit);
