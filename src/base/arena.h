// An arena owns memory that lives as long as one job, so clean-up is one call.
#pragma once
#include <setjmp.h>
#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

// Something outside the arena, such as a lock or a descriptor, that a function holds for a while.
typedef struct ArenaHold {
  void (*release)(void *data);
  void *data;
  struct ArenaHold *outer;
} ArenaHold;

// A zeroed Arena is ready for use.
typedef struct Arena {
  ArenaBlock *blocks;
  char *next;
  size_t left;
  size_t reserved;
  jmp_buf *on_exhausted; // Taken when memory runs out. With none, the process aborts.
  ArenaHold *holds;
} Arena;

// Returns `count` zeroed items, aligned for any type. Never returns NULL.
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
void arena_free(Arena *arena);

// Until arena_release, running out of memory releases `hold` before the jump. Holds nest.
void arena_hold(Arena *arena, ArenaHold *hold);
void arena_release(Arena *arena); // The latest hold

#define arena_new(arena, Type) ((Type *)arena_alloc((arena), 1, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))
#define countof(array) (sizeof(array) / sizeof((array)[0]))
