// Keeping a cache within its size.
#pragma once
#include "cache/cache.h"
#include "cache/ledger.h"

// Records `change`, which a new entry made, and evicts entries if the cache is now over `limit`.
void cache_account(Cache *cache, Ledger change, uint64_t limit);
