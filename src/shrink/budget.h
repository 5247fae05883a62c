// Keeps the work of many threads within the processors and a limit of memory, by making some of
// them wait. The files of a folder share one budget.
#pragma once
#include "base/arena.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

typedef struct Budget {
  uint64_t limit, used;
  pthread_mutex_t lock;
  pthread_cond_t freed;
  sem_t processors;
} Budget;

// The share of an input of this size that its threads may hold together.
Budget *budget_for(Arena *arena, uint64_t input_size);
// Waits until `size` fits. Work that is over the limit by itself runs alone.
void budget_take(Budget *budget, uint64_t size);
void budget_return(Budget *budget, uint64_t size);
