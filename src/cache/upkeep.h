// Keeping a cache's folder within its size, and showing or clearing it.
#pragma once
#include "base/context.h"
#include "cache/ledger.h"

typedef struct CacheReport {
  uint64_t entries, size, hits, misses;
} CacheReport;

// In bytes, from CUWELD_CACHE_SIZE; 0 for no limit. A bad value is reported and gives no limit.
uint64_t cache_limit(Context *ctx, Severity severity);
// Each reports a folder that cannot be read, or a file that cannot be removed.
bool cache_report(Context *ctx, const char *folder, CacheReport *report);
bool cache_clear(Context *ctx, const char *folder);
// Records `change`, which a new entry made, and evicts entries if the cache is now over `limit`.
void cache_account(Context *ctx, const char *folder, Ledger change, uint64_t limit);
