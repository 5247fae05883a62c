// What other rooms may call of the `cache` room.
#pragma once
#include "base/base.h"

// ---- cache.c ----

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
// Stores the value that these pieces make up, with no copy of it in memory.
void cache_put_joined(Cache *cache, Digest key, const Span *pieces, size_t count);

// ---- includes.c ----

typedef struct Include {
  const char *name;
  bool is_quoted; // So it is looked for beside the text first
} Include;

typedef struct Includes {
  VEC(Include) list;    // From #include and __has_include
  const char *obstacle; // Why the list may be short, or the result depend on more. Or NULL
} Includes;

// `text` must be followed by a NUL, and is changed.
Includes includes_scan(Arena *arena, Span text);

// ---- claims.c ----

// The claims of one batch of work.
typedef struct Claims {
  Cache *cache;
  int file; // -1 if there is none, and every claim is then granted
  ArenaHold hold;
} Claims;

typedef enum ClaimAnswer {
  CLAIM_GRANTED, // The caller is to make the entry, store it, and then release the key
  CLAIM_REFUSED, // Another process is making it
  CLAIM_NEEDLESS // Another has just stored it, and `value` is set
} ClaimAnswer;

// `claims` must stay where it is until it is closed, which releases all its keys.
void claims_open(Cache *cache, Claims *claims);
void claims_close(Claims *claims);
// For a key that cache_get has missed. Never waits.
ClaimAnswer claims_take(Claims *claims, Digest key, Span *value);
void claims_release(Claims *claims, Digest key);
// Waits until no other process claims the key, or the job is interrupted. The caller must hold no
// claim, or two could wait for each other. The holder may be a stopped process, so the wait has an
// end, after which every claim is granted.
void claims_await(Claims *claims, Digest key);

// ---- upkeep.c ----
// Keeping a cache's folder within its size, and showing or clearing it.

typedef struct CacheReport {
  uint64_t entries, size, hits, misses;
} CacheReport;

// In bytes, from CUWELD_CACHE_SIZE; 0 for no limit. A bad value is reported and gives no limit.
uint64_t cache_limit(Context *ctx, Severity severity);
// Each reports a folder that cannot be read, or a file that cannot be removed.
bool cache_report(Context *ctx, const char *folder, CacheReport *report);
bool cache_clear(Context *ctx, const char *folder);
