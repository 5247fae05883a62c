// A new file, described as changes to an old one, so that neither has to be held in memory. Every
// place is a pointer into the old file's bytes.
#pragma once
#include "base/context.h"

typedef struct Patch {
  const uint8_t *place;
  Span bytes;
} Patch;

typedef VEC(Span) Stretches;

typedef struct Rewrite {
  Arena *arena;
  Span source;      // From file_map
  Stretches blanks; // These become zeros, but for what is patched in. They do not overlap
  Stretches cuts;   // Parts of the blanks that are left out, so that what follows comes earlier
  Span moved;       // A blank whose bytes and patches go to `moved_to`
  const uint8_t *moved_to;
  VEC(Patch) patches;
} Rewrite;

// A file being written. It starts empty.
typedef struct Draft {
  const char *path;
  const char *name; // For messages
  int fd;
} Draft;

static inline const uint8_t *end_of(Span span) { return span.data + span.size; }

static inline bool lies_in(const uint8_t *place, Span span) {
  return (uintptr_t)place - (uintptr_t)span.data < span.size;
}

// Patches with a copy of `data`.
void rewrite_set(Rewrite *rewrite, const uint8_t *place, const void *data, size_t size);
// The place's offset in the new file.
uint64_t rewrite_offset(const Rewrite *rewrite, const uint8_t *place);
uint64_t rewrite_size(const Rewrite *rewrite);
bool rewrite_write(Context *ctx, Rewrite *rewrite, const Draft *draft);

// Sets errno, and reports nothing.
bool write_at(int fd, Span bytes, uint64_t offset);
bool draft_failed(Context *ctx, const Draft *draft); // Reports errno, and is false
