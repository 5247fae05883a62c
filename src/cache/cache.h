// A content-addressed store. It is an aid only: a fault in it is a miss, never an error.
#pragma once
#include "base/context.h"
#include "base/digest.h"

typedef struct Cache {
  Context *ctx;
  const char *folder; // NULL when the cache is off
  Map found;          // The entries that were counted as hits
} Cache;

// `folder` may be NULL, for CUWELD_CACHE_DIR or else the user's cache folder.
Cache cache_open(Context *ctx, bool enabled, const char *folder);
// Starts a key. `purpose` names the kind of entry and the layout of its value: "nvlink 1".
Digest cache_key(const char *purpose);
bool cache_get(Cache *cache, Digest key, Span *value);
// Storing over an entry that cache_get gave shows that it was out of date, and makes that a miss.
void cache_put(Cache *cache, Digest key, Span value);

typedef struct CacheReport {
  uint64_t entries, size, hits, misses;
} CacheReport;

// In bytes, from CUWELD_CACHE_SIZE; 0 for no limit. A bad value is reported and gives no limit.
uint64_t cache_limit(Context *ctx, Severity severity);
// Each reports a folder that cannot be read, or a file that cannot be removed.
bool cache_report(Cache *cache, CacheReport *report);
bool cache_clear(Cache *cache);
