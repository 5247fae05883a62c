// The one file that all users of a cache update: its counts, and enough to tell its size unlisted.
#pragma once
#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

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
