// Runs a function for each index of a range, on as many threads as jobs.c allows.
#include "base/base.h"

#include <pthread.h>
#include <stdatomic.h>

// What the threads of one parallel_each share. Each takes the `next` index when it is free.
typedef struct SharedWork {
  const Context *ctx;
  void (*work)(void *data, size_t index);
  void *data;
  size_t count;
  atomic_size_t next, done;
} SharedWork;

static bool work_once(SharedWork *shared) {
  size_t index = shared->next++;
  if (index >= shared->count || context_interrupted(shared->ctx)) return false;
  shared->work(shared->data, index);
  shared->done++;
  return true;
}

static void *run_thread(void *shared) {
  while (work_once(shared)) continue;
  return NULL;
}

bool parallel_each(Context *ctx, const char *what, size_t count,
                   void (*work)(void *data, size_t index), void *data) {
  SharedWork shared = {ctx, work, data, .count = count};
  Jobs jobs = count > 1 ? jobs_open(ctx->arena) : (Jobs){.limit = 1, .tokens = -1};
  pthread_t *threads = arena_array(ctx->arena, pthread_t, jobs.limit);
  size_t granted = 1, started = 0;
  while (granted < count && jobs_acquire(&jobs, granted)) granted++;
  while (started + 1 < granted && pthread_create(&threads[started], NULL, run_thread, &shared) == 0)
    started++;
  while (work_once(&shared))
    if (what && ctx->on_wait) ctx->on_wait(ctx, what, shared.done, count);
  while (started) pthread_join(threads[--started], NULL);
  if (what && ctx->on_wait) ctx->on_wait(ctx, NULL, count, count);
  jobs_close(&jobs);
  return shared.done == count;
}
