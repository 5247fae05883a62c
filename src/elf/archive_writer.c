// Writes a copy of an archive in which some members have new contents. archive.c describes the
// format. The copy always has a 64-bit index, and keeps every name in the table of long names.
#include "elf/private.h"

#include <ar.h>
#include <inttypes.h>
#include <string.h>

static const char *offset_key(Arena *arena, uint64_t offset) {
  return str_format(arena, "%" PRIx64, offset);
}

// Appends a member's header and bytes, padded so that the next member starts at an even offset.
// Returns the number of bytes that it added.
static uint64_t add_member(Arena *arena, Spans *pieces, const char *name, Span bytes) {
  vec_push(arena, pieces,
           span_of_text(str_format(arena, "%-16s%-12d%-6d%-6d%-8d%-10zu" ARFMAG, name, 0, 0, 0, 644,
                                   bytes.size)));
  vec_push(arena, pieces, bytes);
  if (bytes.size % 2) vec_push(arena, pieces, span_of_text("\n"));
  return sizeof(struct ar_hdr) + bytes.size + bytes.size % 2;
}

static void add_big_endian(Buffer *buffer, uint64_t number) {
  buffer_add_u64(buffer, __builtin_bswap64(number));
}

// Returns the contents of the index. `places` maps each member's old offset to its new one, counted
// from the end of the index.
static Span make_index(Arena *arena, const Archive *archive, const Map *places) {
  Buffer index = {.arena = arena}, names = {.arena = arena};
  vec_each(symbol, &archive->symbols) buffer_add_string(&names, symbol->name);
  buffer_align(&names, 2);
  uint64_t end =
      SARMAG + sizeof(struct ar_hdr) + (1 + archive->symbols.count) * sizeof(uint64_t) + names.size;
  add_big_endian(&index, archive->symbols.count);
  vec_each(symbol, &archive->symbols) {
    const uint64_t *place = map_get(places, offset_key(arena, symbol->member));
    add_big_endian(&index, place ? end + *place : 0);
  }
  buffer_add_span(&index, buffer_span(&names));
  return buffer_span(&index);
}

bool archive_rewrite(Context *ctx, const Archive *archive, const NewContents *changes, size_t count,
                     Spans *pieces) {
  Arena *arena = ctx->arena;
  VEC(ArchiveMember) members = {0};
  Buffer names = {.arena = arena};
  ArchiveMember member;
  for (uint64_t at = archive->first; at < archive->bytes.size; at = member.next) {
    if (!archive_member(ctx, archive, at, &member)) return false;
    ArchiveMember loaded = member;
    if (!archive_member_load(ctx, archive, &loaded)) return false;
    for (size_t i = 0; i < count; i++)
      if (changes[i].member == at) loaded.bytes = changes[i].bytes;
    loaded.offset = at;
    loaded.name = str_format(arena, "/%zu", names.size);
    buffer_format(&names, "%s/\n", path_base(member.name));
    vec_push(arena, &members, loaded);
  }
  Spans rest = {0};
  Map places = {0};
  uint64_t place = add_member(arena, &rest, "//", buffer_span(&names));
  vec_each(each, &members) {
    map_put(arena, &places, offset_key(arena, each->offset),
            arena_copy(arena, &place, sizeof place));
    place += add_member(arena, &rest, each->name, each->bytes);
  }
  Archive indexed = *archive;
  indexed.symbols.capacity = 0; // So that the caller's list is copied before it grows
  for (size_t i = 0; i < count; i++)
    vec_each(name, &changes[i].symbols)
      vec_push(arena, &indexed.symbols, (ArchiveSymbol){*name, changes[i].member});
  vec_push(arena, pieces, span_of_text(ARMAG));
  add_member(arena, pieces, "/SYM64/", make_index(arena, &indexed, &places));
  vec_each(piece, &rest) vec_push(arena, pieces, *piece);
  return true;
}
