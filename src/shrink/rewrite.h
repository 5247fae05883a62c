// A new file, described as changes to an old one, so that neither has to be held in memory. Every
// place is a pointer into the old file's bytes.
#pragma once
#include "shrink/draft.h"

typedef struct Patch {
  const uint8_t *place;
  Span bytes;
} Patch;

typedef VEC(Span) Stretches;

// A blank whose bytes and patches go to another place.
typedef struct Move {
  Span from;
  const uint8_t *to;
  uint64_t address_gain;
  bool changes_order; // It passes other sections
} Move;

typedef struct Rewrite {
  Arena *arena;
  Span source;      // From file_map
  Stretches blanks; // These become zeros, but for what is patched in. They do not overlap
  Stretches cuts;   // Parts of the blanks that are left out, so that what follows comes earlier
  VEC(Move) moves;
  VEC(Patch) patches;
} Rewrite;

static inline const uint8_t *end_of(Span span) { return span.data + span.size; }

static inline bool lies_in(const uint8_t *place, Span span) {
  return (uintptr_t)place - (uintptr_t)span.data < span.size;
}

// Patches with a copy of `data`.
void rewrite_set(Rewrite *rewrite, const uint8_t *place, const void *data, size_t size);
const Move *rewrite_move_of(const Rewrite *rewrite, const uint8_t *place); // Or NULL
// The place's offset in the new file.
uint64_t rewrite_offset(const Rewrite *rewrite, const uint8_t *place);
uint64_t rewrite_size(const Rewrite *rewrite);
bool rewrite_write(Context *ctx, Rewrite *rewrite, const Draft *draft);
// Writes `output` whole or not at all, with the permissions of `input`, which it may be.
bool rewrite_to_file(Context *ctx, Rewrite *rewrite, const char *input, const char *output);
