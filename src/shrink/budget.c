#include "shrink/private.h"

#include <malloc.h>

enum { LEAST_LIMIT = 64 << 20, MOST_LIMIT = 1 << 30, SIZE_TO_RETURN_AT_ONCE = 256 << 10 };

// Half as much again as the input's size is allowed, but at least 64 MiB and at most 1 GiB.
Budget *budget_for(Arena *arena, uint64_t input_size) {
  // Large blocks go back to the system when they are freed. Otherwise malloc would keep each
  // thread's freed blocks for that thread alone.
  mallopt(M_MMAP_THRESHOLD, SIZE_TO_RETURN_AT_ONCE);
  uint64_t limit = input_size + input_size / 2;
  if (limit > MOST_LIMIT) limit = MOST_LIMIT;
  Budget *budget = arena_new(arena, Budget);
  *budget = (Budget){limit > LEAST_LIMIT ? limit : LEAST_LIMIT, .lock = PTHREAD_MUTEX_INITIALIZER,
                     .freed = PTHREAD_COND_INITIALIZER};
  Jobs jobs = jobs_open(arena);
  sem_init(&budget->processors, false, (unsigned)jobs.limit);
  jobs_close(&jobs);
  return budget;
}

void budget_take(Budget *budget, uint64_t size) {
  while (sem_wait(&budget->processors) != 0) continue; // A signal interrupted the wait
  pthread_mutex_lock(&budget->lock);
  while (budget->used && budget->used + size > budget->limit)
    pthread_cond_wait(&budget->freed, &budget->lock);
  budget->used += size;
  pthread_mutex_unlock(&budget->lock);
}

void budget_return(Budget *budget, uint64_t size) {
  pthread_mutex_lock(&budget->lock);
  budget->used -= size;
  pthread_cond_broadcast(&budget->freed);
  pthread_mutex_unlock(&budget->lock);
  sem_post(&budget->processors);
}
