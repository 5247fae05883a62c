// A content-addressed store. It is an aid only: a fault in it is a miss, never an error.
#pragma once
#include "base/context.h"
#include "base/digest.h"

typedef struct Cache {
  Context *ctx;
  const char *folder; // NULL when the cache is off
} Cache;

// `folder` may be NULL, for CUWELD_CACHE_DIR or else the user's cache folder.
Cache cache_open(Context *ctx, bool enabled, const char *folder);
// Starts a key. `purpose` names the kind of entry and the layout of its value: "nvlink 1".
Digest cache_key(const char *purpose);
bool cache_get(Cache *cache, Digest key, Span *value);
void cache_put(Cache *cache, Digest key, Span value);
