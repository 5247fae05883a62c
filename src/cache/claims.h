// Links that run side by side often need the same entry. The first to miss it claims its key, and
// the others wait for that entry in place of making it again. A claim is a lock on one byte of a
// file, so it ends with its process, however that ends.
#pragma once
#include "cache/cache.h"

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
