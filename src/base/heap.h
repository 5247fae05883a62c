// A queue of numbers that gives the smallest first. A zeroed one is empty.
#pragma once
#include "base/vec.h"

#include <stdint.h>

typedef VEC(uint64_t) Heap;

void heap_push(Arena *arena, Heap *heap, uint64_t number);
uint64_t heap_pop(Heap *heap); // It must not be empty
