// An arena owns memory that lives as long as one job, so that cleaning up is one call. It takes
// zeroed blocks from calloc, each larger than the last up to a limit, and hands out consecutive
// pieces of them. A large request gets a block of its own.
#include "base/base.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct ArenaBlock {
  ArenaBlock *previous;
  max_align_t data[];
};

enum { SMALLEST_BLOCK = 16 << 10, LARGEST_BLOCK = 16 << 20, HUGE_PAGE = 2 << 20 };

void arena_hold(Arena *arena, ArenaHold *hold) {
  hold->outer = arena->holds;
  arena->holds = hold;
}

void arena_release(Arena *arena) {
  ArenaHold *hold = arena->holds;
  arena->holds = hold->outer;
  hold->release(hold->data);
}

static _Noreturn void exhausted(Arena *arena) {
  while (arena->holds) arena_release(arena);
  if (arena->on_exhausted) longjmp(*arena->on_exhausted, 1);
  abort();
}

static char *add_block(Arena *arena, size_t size) {
  ArenaBlock *block = calloc(1, sizeof *block + size);
  if (!block) exhausted(arena);
  block->previous = arena->blocks;
  arena->blocks = block;
  arena->reserved += size;
  return (char *)block->data;
}

#ifndef CUWELD_SANITIZE
// Page faults are most of what a large link costs, so a large block is rounded up to whole huge
// pages. `*size` is set to the size that the block really has.
static char *add_pages(Arena *arena, size_t *size) {
  if (*size < HUGE_PAGE / 2) return add_block(arena, *size);
  *size = (*size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  char *data = add_block(arena, *size + HUGE_PAGE);
  data += -(uintptr_t)data % HUGE_PAGE;
  madvise(data, *size, MADV_HUGEPAGE);
  return data;
}
#endif

void *arena_alloc(Arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) exhausted(arena);
#ifdef CUWELD_SANITIZE
  // Each allocation gets a block of its own, so that AddressSanitizer sees every overrun.
  return add_block(arena, bytes);
#else
  bytes = ((bytes ? bytes : 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (bytes > arena->left) {
    size_t block =
        arena->reserved < LARGEST_BLOCK ? arena->reserved + SMALLEST_BLOCK : LARGEST_BLOCK;
    if (bytes > block / 4) return add_pages(arena, &bytes);
    arena->next = add_pages(arena, &block);
    arena->left = block;
  }
  void *result = arena->next;
  arena->next += bytes;
  arena->left -= bytes;
  return result;
#endif
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
  void *copy = arena_alloc(arena, size, 1);
  return size ? memcpy(copy, data, size) : copy;
}

void arena_free(Arena *arena) {
  for (ArenaBlock *block = arena->blocks, *previous = NULL; block; block = previous) {
    previous = block->previous;
    free(block);
  }
  *arena = (Arena){.on_exhausted = arena->on_exhausted};
}
