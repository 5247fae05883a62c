// Reads static libraries, which have the ar format.
//
// The file starts with "!<arch>\n". Each member follows as a 60-byte text header and its bytes,
// padded to an even size. In GNU's variant the first two members may be tables. The one named "/"
// is the index, which says which member defines each symbol: a big-endian count, that many member
// offsets, and then that many names. ("/SYM64/" is the same with 64-bit numbers.) The one named
// "//" holds the names that are too long for a header, which then has "/OFFSET" in their place.
//
// A thin archive starts with "!<thin>\n" and holds the bytes of only those two tables. Its other
// headers name files, and "/OFFSET:PLACE" names the member at PLACE in another archive.
//
// In BSD's variant, the name "#1/LENGTH" means that the real name is the member's first LENGTH
// bytes. BSD's index is not read here, since lld and mold do not read it.
#include "elf/private.h"

#include <ar.h>
#include <string.h>

static uint64_t read_decimal(Reader *text) {
  uint64_t value = 0;
  while (reader_left(text) && (unsigned)(text->span.data[text->offset] - '0') < 10)
    value = 10 * value + (read_u8(text) - '0');
  return value;
}

static uint64_t decimal(const char *field, size_t size) {
  Reader text = reader_at(span_of(field, size), 0);
  return read_decimal(&text);
}

static const char *name_until(Arena *arena, Span text, const char *end) {
  const uint8_t *stop = text.size ? memmem(text.data, text.size, end, strlen(end)) : NULL;
  return stop ? str_of_span(arena, span_of(text.data, (size_t)(stop - text.data))) : NULL;
}

static const char *long_name(Arena *arena, const Archive *archive, Span field, uint64_t *nested) {
  Reader text = reader_at(field, 1);
  Reader names = reader_at(archive->long_names, read_decimal(&text));
  if (read_u8(&text) == ':') *nested = read_decimal(&text);
  return name_until(arena, read_bytes(&names, reader_left(&names)), "/\n");
}

static bool is_table(Span field) {
  return span_starts(field, "/ ") || span_starts(field, "// ") || span_starts(field, "/SYM64/");
}

static const char *member_name(Arena *arena, const Archive *archive, Span field, uint64_t *nested) {
  if (is_table(field)) return name_until(arena, field, " ");
  if (span_starts(field, "/")) return long_name(arena, archive, field, nested);
  const char *name = name_until(arena, field, "/");
  if (!name) name = name_until(arena, field, " ");
  return name ? name : str_of_span(arena, field);
}

// The kernel may cache a file in pieces of 2 MB, and reading one byte then makes a whole piece
// resident. A walk that reads only headers would thus hold most of a large archive in memory. So
// whenever a member reaches into a new piece, the pages of the members before it are released.
static void release_earlier_members(Context *ctx, const Archive *archive,
                                    const ArchiveMember *member) {
  enum { PIECE = 2 << 20 };
  if (member->offset / PIECE != member->next / PIECE && member->offset > archive->first)
    file_release_if_mapped(
        ctx, span_of(archive->bytes.data + archive->first, member->offset - archive->first));
}

bool archive_member(Context *ctx, const Archive *archive, uint64_t offset, ArchiveMember *member) {
  *member = (ArchiveMember){.offset = offset};
  Reader reader = reader_at(archive->bytes, offset);
  struct ar_hdr header;
  read_into(&reader, &header, sizeof header);
  if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0)
    return report_damage(ctx, archive->path, offset, "no whole member header");
  Span field = span_of(header.ar_name, sizeof header.ar_name);
  member->name = member_name(ctx->arena, archive, field, &member->nested);
  if (!member->name) return report_damage(ctx, archive->path, offset, "a member has no name");
  if (!archive->thin || is_table(field))
    member->bytes = read_bytes(&reader, decimal(header.ar_size, sizeof header.ar_size));
  if (reader.failed) return report_damage(ctx, archive->path, offset, "a member runs past the end");
  if (span_starts(field, "#1/")) {
    Reader length = reader_at(field, strlen("#1/")), whole = reader_at(member->bytes, 0);
    member->name = str_of_span(ctx->arena, read_bytes(&whole, read_decimal(&length)));
    member->bytes = read_bytes(&whole, reader_left(&whole));
  }
  member->next = reader.offset + (reader.offset & 1);
  release_earlier_members(ctx, archive, member);
  return true;
}

static uint64_t read_big_endian(Reader *reader, size_t width) {
  return width == 8 ? __builtin_bswap64(read_u64(reader)) : __builtin_bswap32(read_u32(reader));
}

static bool read_index(Context *ctx, Archive *archive, const ArchiveMember *index, size_t width) {
  Reader offsets = reader_at(index->bytes, 0);
  uint64_t count = read_big_endian(&offsets, width);
  if (count > reader_left(&offsets) / width)
    return report_damage(ctx, archive->path, index->offset, "the index is too short");
  Reader names = reader_at(index->bytes, width * (count + 1));
  archive->symbols.items = arena_array(ctx->arena, ArchiveSymbol, count);
  archive->symbols.count = archive->symbols.capacity = count;
  vec_each(symbol, &archive->symbols) {
    *symbol = (ArchiveSymbol){read_string(&names), read_big_endian(&offsets, width)};
    if (symbol->member >= archive->bytes.size)
      return report_damage(ctx, archive->path, archive->bytes.size, "members are missing");
  }
  archive->has_index = true;
  return !names.failed ||
         report_damage(ctx, archive->path, index->offset, "the index is too short");
}

bool archive_read(Context *ctx, const char *path, Span bytes, Archive *archive) {
  *archive = (Archive){path, bytes, .thin = span_starts(bytes, "!<thin>\n"), .first = SARMAG};
  if (!archive->thin && !span_starts(bytes, ARMAG))
    return report_damage(ctx, path, 0, "not an archive");
  for (ArchiveMember member; archive->first < bytes.size; archive->first = member.next) {
    if (!archive_member(ctx, archive, archive->first, &member)) return false;
    bool wide = str_equal(member.name, "/SYM64/");
    if (str_equal(member.name, "//"))
      archive->long_names = member.bytes;
    else if (!wide && !str_equal(member.name, "/"))
      break;
    else if (!read_index(ctx, archive, &member, wide ? 8 : 4))
      return false;
  }
  return true;
}

bool archive_member_load(Context *ctx, const Archive *archive, ArchiveMember *member) {
  if (!archive->thin) return true;
  const char *path = path_join(ctx->arena, path_folder(ctx->arena, archive->path), member->name);
  if (!file_map(ctx, path, &member->bytes)) return false;
  if (!member->nested) return true;
  Archive inner;
  ArchiveMember held;
  if (!archive_read(ctx, path, member->bytes, &inner) ||
      !archive_member(ctx, &inner, member->nested, &held))
    return false;
  member->name = held.name;
  member->bytes = held.bytes;
  return true;
}

const char *archive_member_title(Arena *arena, const Archive *archive,
                                 const ArchiveMember *member) {
  const char *plain = str_after(archive->path, "./");
  return str_format(arena, "%s(%s)", plain ? plain : archive->path, member->name);
}
