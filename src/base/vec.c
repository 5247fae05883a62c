// Growing arrays in an arena. A zeroed one is empty. A push may move the items.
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
