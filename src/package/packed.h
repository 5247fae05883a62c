// Files that hold other files: how each kind is known, and what their readers share.
#pragma once
#include "base/context.h"

#include <sys/types.h>

typedef enum PackedKind {
  PACKED_NOT,
  PACKED_ZIP,        // zip.h reads these
  PACKED_STREAM,     // A tar archive, a compressed file, or both. tar.h reads these
  PACKED_UNREADABLE, // Such as 7z or rpm
} PackedKind;

// `format` may be NULL, and else gets the format's name.
PackedKind packed_kind(Span bytes, const char **format);

// How much a packed file of this size may unpack to. More is taken for an attack.
uint64_t packed_limit(uint64_t size);
// Takes `size` from `room`, or reports that the file called `name` is past its limit.
bool packed_spend(Context *ctx, const char *name, uint64_t *room, uint64_t size);

typedef struct PackedSource {
  ssize_t (*read)(void *data, void *out, size_t size); // As read(2)
  void *data;
} PackedSource;

// Reads a source to its end, or until it has given more than `most` bytes. A large file goes to a
// temporary file, which is mapped, and a small one into the arena.
bool packed_extract(Context *ctx, const char *title, PackedSource source, uint64_t most,
                    Span *bytes);
// Makes what packed_extract gave a mapped file, as file_release needs it to be.
bool packed_map(Context *ctx, Span *bytes);
