// The `cache` room is a store on disk for results that are slow to make, such as a run of nvlink.
// An entry is a value under a key, and a key is a digest of everything that the value depends on.
// So an entry never has to be withdrawn. The cache is only an aid: any fault in it makes a miss,
// never an error.
//
// A caller opens a Cache, builds a key from cache_key, and calls cache_get. After a miss it makes
// the value itself, and calls cache_put.
#pragma once
#include "base/base.h"

// ---- Reading and writing entries (cache.c) ----

typedef struct Cache {
  Context *ctx;
  const char *folder; // NULL when the cache is off
  Map found;          // The paths of the entries that were counted as hits
} Cache;

// Opens the cache in `folder`. If that is NULL, CUWELD_CACHE_DIR is used, or else the user's cache
// folder. Unless `enabled` is set, every look-up misses and nothing is stored.
Cache cache_open(Context *ctx, bool enabled, const char *folder);
// Starts a key. `purpose` names the kind of entry and the version of its layout, as in "nvlink 1".
Digest cache_key(const char *purpose);
// Reads an entry into `value`, and returns whether there was one.
bool cache_get(Cache *cache, Digest key, Span *value);
// Stores an entry. Storing over one that cache_get has returned shows that the caller could not use
// it, so that hit is counted as a miss after all.
void cache_put(Cache *cache, Digest key, Span value);
// Stores the value that these pieces make up, without joining them in memory first.
void cache_put_joined(Cache *cache, Digest key, const Span *pieces, size_t count);

// ---- Sharing work between processes (claims.c) ----
// A process that is about to make an entry *claims* its key, so that others can wait for the result
// in place of making it too.

// The keys that one batch of work has claimed.
typedef struct Claims {
  Cache *cache;
  int file; // The file that holds the locks. If it is -1, every claim is granted
  ArenaHold hold;
} Claims;

typedef enum ClaimAnswer {
  CLAIM_GRANTED, // The caller is to make the entry, store it, and then release the key
  CLAIM_REFUSED, // Another process is making the entry
  CLAIM_NEEDLESS // Another process has just stored the entry, and `value` is set to it
} ClaimAnswer;

// `claims` must not move in memory until claims_close, which releases all of its keys.
void claims_open(Cache *cache, Claims *claims);
void claims_close(Claims *claims);
// Tries to claim a key that cache_get has missed. This never waits.
ClaimAnswer claims_take(Claims *claims, Digest key, Span *value);
void claims_release(Claims *claims, Digest key);
// Waits until no other process claims the key, or the job is interrupted. The caller must hold no
// claim, or two processes could wait for each other. The holder may be a stopped process, so the
// wait ends after two minutes, and from then on every claim is granted.
void claims_await(Claims *claims, Digest key);

// ---- The headers that a source may read (includes.c) ----
// The key of a compile must cover each of them.

typedef struct Include {
  const char *name;
  bool is_quoted; // It is in quotes, so it is looked for beside the including file first
} Include;

typedef struct Includes {
  VEC(Include) list; // The headers that #include and __has_include name
  // Why a compile may depend on more than these headers, such as "names the time", or else NULL.
  const char *obstacle;
} Includes;

// Lists the headers that a C++ text names. `text` must be followed by a NUL, and is changed.
Includes includes_scan(Arena *arena, Span text);

// ---- The size limit, and `cuweld cache` (upkeep.c) ----

typedef struct CacheReport {
  uint64_t entries, size, hits, misses;
} CacheReport;

// Returns the limit in bytes that CUWELD_CACHE_SIZE sets, or 0 for no limit. A value that is not a
// size is reported with this severity, and means no limit.
uint64_t cache_limit(Context *ctx, Severity severity);
// Counts what a cache holds. Returns false after reporting a folder that cannot be read.
bool cache_report(Context *ctx, const char *folder, CacheReport *report);
// Removes cuweld's files from the folder. Returns false after reporting one that it cannot remove.
bool cache_clear(Context *ctx, const char *folder);
