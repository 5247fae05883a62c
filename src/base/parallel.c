// Work on several threads, as many as jobs.h grants.
#include "base/base.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Team {
  const Context *ctx;
  void (*work)(void *data, size_t index);
  void *data;
  size_t count;
  atomic_size_t next, done;
} Team;

static bool work_once(Team *team) {
  size_t index = team->next++;
  if (index >= team->count || context_interrupted(team->ctx)) return false;
  team->work(team->data, index);
  team->done++;
  return true;
}

static void *help(void *team) {
  while (work_once(team)) continue;
  return NULL;
}

bool parallel_each(Context *ctx, const char *what, size_t count,
                   void (*work)(void *data, size_t index), void *data) {
  Team team = {ctx, work, data, .count = count};
  Jobs jobs = count > 1 ? jobs_open(ctx->arena) : (Jobs){.limit = 1, .tokens = -1};
  pthread_t *helpers = arena_array(ctx->arena, pthread_t, jobs.limit);
  size_t granted = 1, started = 0;
  while (granted < count && jobs_acquire(&jobs, granted)) granted++;
  while (started + 1 < granted && pthread_create(&helpers[started], NULL, help, &team) == 0)
    started++;
  while (work_once(&team))
    if (what && ctx->on_wait) ctx->on_wait(ctx, what, team.done, count);
  while (started) pthread_join(helpers[--started], NULL);
  if (what && ctx->on_wait) ctx->on_wait(ctx, NULL, count, count);
  jobs_close(&jobs);
  return team.done == count;
}
