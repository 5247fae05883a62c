// Static libraries: GNU's ar format, thin or not, and BSD's. Members are read only when they are
// asked for.
#pragma once
#include "base/context.h"

typedef struct ArchiveMember {
  const char *name; // In a thin archive, a path from the archive's folder
  uint64_t offset;  // Of its header
  uint64_t next;    // The next member's offset
  Span bytes;       // Empty in a thin archive
  uint64_t nested;  // In a thin archive: `name` is another archive, and this an offset in it
} ArchiveMember;

typedef struct ArchiveSymbol {
  const char *name;
  uint64_t member; // The offset of the member that defines it
} ArchiveSymbol;

typedef struct Archive {
  const char *path;
  Span bytes, long_names;
  bool thin, has_index;
  uint64_t first; // The first member's offset; bytes.size if there is none
  VEC(ArchiveSymbol) symbols;
} Archive;

bool archive_read(Context *ctx, const char *path, Span bytes, Archive *archive);
// To walk an archive: for (at = archive.first; at < archive.bytes.size; at = member.next)
bool archive_member(Context *ctx, const Archive *archive, uint64_t offset, ArchiveMember *member);
// Fills in a thin member's bytes from its own file. Does nothing for other members.
bool archive_member_load(Context *ctx, const Archive *archive, ArchiveMember *member);
// "libphysics.a(step.o)"
const char *archive_member_title(Arena *arena, const Archive *archive, const ArchiveMember *member);
