// Writes an archive that is another one with some members' contents replaced.
#pragma once
#include "elf/archive.h"

typedef struct NewContents {
  uint64_t member; // The offset of its header
  Span bytes;
  Strings symbols; // Those that it now defines too, for the index
} NewContents;

typedef VEC(Span) ArchivePieces;

// The new archive, as pieces to lay end to end. It has GNU's format and holds its members itself,
// also if the old one was thin. Their names, their order and the index's entries stay, so a linker
// takes the same members in the same order.
bool archive_rewrite(Context *ctx, const Archive *archive, const NewContents *changes, size_t count,
                     ArchivePieces *pieces);
