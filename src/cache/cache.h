// The `cache` room is a store on disk for results that are slow to make. A key is a digest of all
// that a result depends on, so an entry never needs to be withdrawn. The store is an aid only: a
// fault in it is a miss, never an error.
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
// For a key that cache_get has missed. If the entry is there now, that miss counts as a hit.
bool cache_get_again(Cache *cache, Digest key, Span *value);
// Storing over an entry that cache_get gave shows that it was out of date, and makes that a miss.
void cache_put(Cache *cache, Digest key, Span value);
// Stores the value that these pieces make up, with no copy of it in memory.
void cache_put_joined(Cache *cache, Digest key, const Span *pieces, size_t count);
