// Growing arrays in an arena. A zeroed one is empty. A push may move the items.
#pragma once
#include "base/arena.h"

#define VEC(Type)                                                                                  \
  struct {                                                                                         \
    Type *items; /* NOLINT(bugprone-macro-parentheses): a type */                                  \
    size_t count, capacity;                                                                        \
  }

// Returns `items` with room for `wanted` of them, keeping the first `count`.
void *vec_reserve(Arena *arena, void *items, size_t size, size_t count, size_t *capacity,
                  size_t wanted);

// The value comes last, so that it may be a compound literal. It must not read vec->count.
#define vec_push(arena, vec, ...)                                                                  \
  ((vec)->items = vec_reserve((arena), (void *)(vec)->items, sizeof(__typeof__(*(vec)->items)),    \
                              (vec)->count, &(vec)->capacity, (vec)->count + 1),                   \
   (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

// Runs with `item` pointing at each item in turn. The body may push.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define vec_each(item, vec)                                                                        \
  for (size_t item##_at = 0, item##_go = 1; item##_go && item##_at < (vec)->count; item##_at++)    \
    for (__typeof__((vec)->items) item = (item##_go = 0, &(vec)->items[item##_at]);                \
         (void)item, !item##_go; item##_go = 1)
// NOLINTEND(bugprone-macro-parentheses)

#define vec_sort(vec, compare)                                                                     \
  vec_sort_items((void *)(vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), (compare))
void vec_sort_items(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *));
