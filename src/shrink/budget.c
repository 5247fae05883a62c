#include "shrink/budget.h"

#include <malloc.h>

enum { LEAST_LIMIT = 64 << 20, SIZE_TO_RETURN_AT_ONCE = 256 << 10 };

Budget budget_for(uint64_t input_size) {
  // malloc would otherwise keep each thread's freed blocks for that thread alone.
  mallopt(M_MMAP_THRESHOLD, SIZE_TO_RETURN_AT_ONCE);
  uint64_t limit = input_size + input_size / 2;
  return (Budget){limit > LEAST_LIMIT ? limit : LEAST_LIMIT, 0, PTHREAD_MUTEX_INITIALIZER,
                  PTHREAD_COND_INITIALIZER};
}

void budget_take(Budget *budget, uint64_t size) {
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
}
