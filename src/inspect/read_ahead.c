// Unpacks cubins ahead of their use, since unpacking is most of the time that a large library
// takes. It works on several threads, a batch of entries at a time, into one buffer that every
// batch reuses.
#include "inspect/private.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

enum { BATCH_SIZE = 24 << 20, SIZE_WORTH_A_THREAD = 1 << 20, MOST_HELPERS = 3 };

// The entries of one batch, which the threads take one by one.
typedef struct UnpackBatch {
  QueuedEntry *entries;
  size_t count;
  atomic_size_t taken;
} UnpackBatch;

static void *unpack_entries(void *data) {
  UnpackBatch *batch = data;
  for (size_t at; (at = atomic_fetch_add(&batch->taken, 1)) < batch->count;) {
    QueuedEntry *queued = &batch->entries[at];
    if (queued->unpacked.data && !fatbin_decompress(queued->entry, (void *)queued->unpacked.data))
      queued->unpacked = (Span){0};
  }
  return NULL;
}

static void unpack_batch(Arena *arena, UnpackBatch *batch, size_t size) {
  Jobs jobs = jobs_open(arena);
  size_t wanted = 0, started = 0;
  while (wanted < MOST_HELPERS && wanted < size / SIZE_WORTH_A_THREAD &&
         jobs_acquire(&jobs, wanted + 1))
    wanted++;
  pthread_t helpers[MOST_HELPERS];
  while (started < wanted && pthread_create(&helpers[started], NULL, unpack_entries, batch) == 0)
    started++;
  unpack_entries(batch);
  while (started) pthread_join(helpers[--started], NULL);
  jobs_close(&jobs);
}

// Returns the room that the entry takes in the buffer, or 0 if it is not to be unpacked ahead.
static size_t room_for(const FatbinEntry *entry) {
  if (entry->kind != CODE_CUBIN || !entry->packing || entry->size > BATCH_SIZE) return 0;
  return (entry->size + alignof(max_align_t) - 1) & -alignof(max_align_t);
}

// Takes as many further entries as fit the buffer, and unpacks them.
static void fill_batch(ReadAhead *queue) {
  size_t used = 0;
  for (; queue->ready < queue->entries.count; queue->ready++) {
    QueuedEntry *queued = &queue->entries.items[queue->ready];
    size_t room = room_for(queued->entry);
    if (used + room > BATCH_SIZE) break;
    if (!room) continue;
    queue->room.on_exhausted = queue->arena->on_exhausted;
    if (!queue->buffer) queue->buffer = arena_alloc(&queue->room, BATCH_SIZE, 1);
    queued->unpacked = span_of(queue->buffer + used, queued->entry->size);
    used += room;
  }
  UnpackBatch batch = {&queue->entries.items[queue->next], queue->ready - queue->next, 0};
  unpack_batch(queue->arena, &batch, used);
}

const QueuedEntry *read_ahead_next(ReadAhead *queue) {
  if (queue->next == queue->entries.count) return NULL;
  if (queue->next == queue->ready) fill_batch(queue);
  return &queue->entries.items[queue->next++];
}

void read_ahead_close(ReadAhead *queue) { arena_free(&queue->room); }
