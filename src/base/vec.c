// The functions behind the VEC macros, which are growing arrays in an arena, and a binary heap that
// is kept in such an array.
#include "base/base.h"

#include <stdlib.h>
#include <string.h>

void *vec_reserve(Arena *arena, void *items, size_t size, size_t count, size_t *capacity,
                  size_t wanted) {
  if (items && wanted <= *capacity) return items;
  size_t doubled = *capacity ? 2 * *capacity : 4;
  *capacity = wanted > doubled ? wanted : doubled;
  void *larger = arena_alloc(arena, *capacity, size);
  return items ? memcpy(larger, items, count * size) : larger;
}

void vec_sort_items(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *)) {
  if (count > 1) qsort(items, count, size, compare);
}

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
