// A hash table from strings to pointers, with open addressing. Keys are never removed.
#include "base/base.h"

#include <string.h>
#include <xxhash.h>

static uint64_t hash_key(const char *key) { return XXH3_64bits(key, strlen(key)); }

// Returns the slot that holds `key`, or else the empty slot where it would go.
static MapSlot *probe(const Map *map, const char *key, uint64_t hash) {
  for (size_t at = hash;; at++) {
    MapSlot *slot = &map->slots[at & (map->capacity - 1)];
    if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0)) return slot;
  }
}

static void enlarge(Arena *arena, Map *map) {
  Map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 16;
  map->slots = arena_array(arena, MapSlot, map->capacity);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i].key) *probe(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

void *map_get(const Map *map, const char *key) {
  return map->count ? probe(map, key, hash_key(key))->value : NULL;
}

bool map_has(const Map *map, const char *key) {
  return map->count && probe(map, key, hash_key(key))->key;
}

void **map_slot(Arena *arena, Map *map, const char *key) {
  if (4 * map->count >= 3 * map->capacity) enlarge(arena, map);
  uint64_t hash = hash_key(key);
  MapSlot *slot = probe(map, key, hash);
  if (!slot->key) {
    *slot = (MapSlot){.key = key, .hash = hash};
    map->count++;
  }
  return &slot->value;
}

void map_put(Arena *arena, Map *map, const char *key, void *value) {
  *map_slot(arena, map, key) = value;
}

bool map_add(Arena *arena, Map *map, const char *key) {
  size_t before = map->count;
  map_slot(arena, map, key);
  return map->count > before;
}
