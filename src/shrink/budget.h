// Keeps the memory of work on many threads under a limit, by making some of them wait.
#pragma once
#include <pthread.h>
#include <stdint.h>

typedef struct Budget {
  uint64_t limit, used;
  pthread_mutex_t lock;
  pthread_cond_t freed;
} Budget;

// The share of an input of this size that its threads may hold together.
Budget budget_for(uint64_t input_size);
// Waits until `size` fits. Work that is over the limit by itself runs alone.
void budget_take(Budget *budget, uint64_t size);
void budget_return(Budget *budget, uint64_t size);
