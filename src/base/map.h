// A hash table from strings to pointers. It borrows its keys. A zeroed Map is empty.
#pragma once
#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct MapSlot {
  const char *key;
  void *value;
  uint64_t hash;
} MapSlot;

typedef struct Map {
  MapSlot *slots;
  size_t count, capacity;
} Map;

void *map_get(const Map *map, const char *key); // NULL if absent
bool map_has(const Map *map, const char *key);
// Where the key's value is kept, NULL for a new key. The address holds until the next new key.
void **map_slot(Arena *arena, Map *map, const char *key);
void map_put(Arena *arena, Map *map, const char *key, void *value);
// For a map used as a set: true if the key is new.
bool map_add(Arena *arena, Map *map, const char *key);
