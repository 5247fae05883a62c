// Unpacking is most of the time that a large library takes. This does it on several threads, a
// batch of entries at a time, into one buffer that every batch uses again.
#pragma once
#include "inspect/inventory.h"

typedef struct QueuedEntry {
  const Holding *holding;
  const FatbinEntry *entry;
  Span unpacked; // Empty if it is not a packed cubin, is larger than a batch, or is damaged
} QueuedEntry;

// Set `arena`, and push the entries before the first read_ahead_next.
typedef struct ReadAhead {
  Arena *arena;
  VEC(QueuedEntry) entries;
  size_t next, ready;
  Arena room;
  uint8_t *buffer;
} ReadAhead;

// NULL after the last. What it has unpacked holds until the next call.
const QueuedEntry *read_ahead_next(ReadAhead *queue);
void read_ahead_close(ReadAhead *queue);
