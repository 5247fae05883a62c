// A queue of numbers that gives the smallest first. A zeroed one is empty.
#include "base/base.h"

void heap_push(Arena *arena, Heap *heap, uint64_t number) {
  size_t at = heap->count;
  vec_push(arena, heap, number);
  for (; at && heap->items[(at - 1) / 2] > number; at = (at - 1) / 2)
    heap->items[at] = heap->items[(at - 1) / 2];
  heap->items[at] = number;
}

uint64_t heap_pop(Heap *heap) {
  uint64_t *items = heap->items, smallest = items[0], last = items[--heap->count];
  size_t at = 0;
  for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
    if (child + 1 < heap->count && items[child + 1] < items[child]) child++;
    if (last <= items[child]) break;
    items[at] = items[child];
  }
  items[at] = last;
  return smallest;
}
