// Reads and writes fatbins, the containers in which NVIDIA's tools keep device code.
//
// A fatbin is a 16-byte header and then its entries, end to end. An entry is a header, which gives
// its kind, its architecture and its flags, and then a payload that is padded to eight bytes. The
// header may be longer than FatbinEntryHeader, to hold the name of the source file and a tool's
// options. The payload may be *packed*, which is compressed with LZ4 or zstd. A section may hold
// several fatbins, with zeros between them.
//
// NVIDIA does not document the format. docs/formats.md gives what is known of it.
#include "format/private.h"

#include <inttypes.h>
#include <lz4.h>
#include <lz4hc.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

typedef struct FatbinHeader {
  char magic[4];
  uint16_t version, header_size;
  uint64_t size;
} FatbinHeader;

typedef struct FatbinEntryHeader {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t padded_size;
  // `options` is the offset in this header of a record {u32 offset, u32 size}, or 0.
  uint32_t packed_size, options;
  uint16_t minor, major;
  uint32_t arch, source, source_size;
  uint64_t flags, reserved, unpacked_size;
} FatbinEntryHeader;

enum {
  FLAG_64_BIT = 0x1,
  FLAG_DEBUG = 0x2,
  FLAG_CUDA = 0x4,
  FLAG_LINUX = 0x10,
  FLAG_LZ4 = 0x2000,
  FLAG_ZSTD = 0x8000,
  FLAG_SUFFIX_A = 0x100000,
  FLAG_SUFFIX_F = 0x200000,
  FLAG_COMPAT = 0x1000000, // The options record holds the cubin's .nv.compat section
  KNOWN_FLAGS = FLAG_64_BIT | FLAG_DEBUG | FLAG_CUDA | FLAG_LINUX | FLAG_LZ4 | FLAG_ZSTD |
                FLAG_SUFFIX_A | FLAG_SUFFIX_F | FLAG_COMPAT,
  ENTRY_VERSION = 0x101,
  FIRST_ARCH_WITH_COMPAT = 100,
};

static const char *text_at(Arena *arena, Span header, uint64_t offset, uint64_t size) {
  Span text;
  return size && span_slice(header, offset, size, &text) ? str_of_span(arena, text) : "";
}

static const char *options_text(Arena *arena, Span header, const FatbinEntryHeader *raw) {
  if (!raw->options || raw->kind == CODE_CUBIN) return "";
  Reader record = reader_at(header, raw->options);
  uint32_t offset = read_u32(&record), size = read_u32(&record);
  return text_at(arena, header, offset, size);
}

static Packing packing_of(const FatbinEntryHeader *raw) {
  if (raw->flags & FLAG_ZSTD) return PACKING_ZSTD;
  if (raw->flags & FLAG_LZ4) return PACKING_LZ4;
  return raw->packed_size ? PACKING_UNKNOWN : PACKING_NONE;
}

// nvcc does not set FLAG_SUFFIX_A for the cubin of a tile kernel, which then has the suffix only in
// its .nv.compat section. The entry's header holds a copy of that section, after a NUL.
static bool compat_has_suffix_a(Span header, const FatbinEntryHeader *raw) {
  Reader record = reader_at(header, raw->options);
  uint64_t offset = read_u32(&record), size = read_u32(&record);
  Span compat;
  if (raw->kind != CODE_CUBIN || !(raw->flags & FLAG_COMPAT) || !raw->options ||
      !span_slice(header, offset + 1, size, &compat))
    return false;
  Reader attributes = reader_at(compat, 0);
  for (CubinAttribute attribute; cubin_next_attribute(&attributes, &attribute);)
    if (attribute.code == COMPAT_SUFFIX_A) return attribute.value;
  return false;
}

static char suffix_of(Span header, const FatbinEntryHeader *raw) {
  if (raw->flags & FLAG_SUFFIX_A || compat_has_suffix_a(header, raw)) return 'a';
  return raw->flags & FLAG_SUFFIX_F ? 'f' : '\0';
}

static bool read_entry(Context *ctx, Fatbin *fatbin, Reader *reader, uint64_t base) {
  uint64_t start = reader->offset;
  Reader peek = *reader;
  FatbinEntryHeader raw;
  read_into(&peek, &raw, sizeof raw);
  Span header = read_bytes(reader, raw.header_size), payload = read_bytes(reader, raw.padded_size);
  if (reader->failed || raw.header_size < sizeof raw || raw.packed_size > payload.size)
    return report_damage(ctx, fatbin->name, base + start, "a fatbin entry runs past the end");
  bool is_other = raw.kind != CODE_PTX && raw.kind != CODE_CUBIN && raw.kind != CODE_LTO;
  fatbin->unknown += is_other;
  if (is_other && raw.kind != CODE_TILE && raw.kind != CODE_MARK) return true;
  Packing packing = packing_of(&raw);
  fatbin->has_oddities |= raw.version != ENTRY_VERSION || header.size % 8 || payload.size % 8 ||
                          (raw.kind != CODE_LTO && (raw.flags & ~(uint64_t)KNOWN_FLAGS ||
                                                    raw.reserved || packing == PACKING_UNKNOWN));
  vec_push(ctx->arena, is_other ? &fatbin->others : &fatbin->entries,
           (FatbinEntry){
               .kind = raw.kind,
               .arch = {raw.arch, suffix_of(header, &raw)},
               .major = raw.major,
               .minor = raw.minor,
               .debug = raw.flags & FLAG_DEBUG,
               .packing = packing,
               .source = text_at(ctx->arena, header, raw.source, raw.source_size),
               .options = options_text(ctx->arena, header, &raw),
               .payload = packing ? span_of(payload.data, raw.packed_size) : payload,
               .size = packing ? raw.unpacked_size : payload.size,
               .whole = span_of(header.data, header.size + payload.size),
               .offset = base + start,
           });
  return true;
}

// Returns the size of the fatbin's code once it is unpacked. An entry that is over its own limit is
// left out, since it is refused only if something tries to unpack it.
static uint64_t unpacked_size(const Fatbin *fatbin) {
  uint64_t size = 0;
  vec_each(entry, &fatbin->entries) size += entry->size <= FATBIN_UNPACKED_LIMIT ? entry->size : 0;
  return size;
}

// Refuses a small file that claims to unpack to an enormous size.
static bool is_within_limit(Context *ctx, const char *name, uint64_t unpacked, uint64_t stored) {
  enum { MOST_GIB = 8, MOST_GROWTH = 100 };
  return unpacked <= (uint64_t)MOST_GIB << 30 || unpacked / MOST_GROWTH <= stored ||
         fail(ctx, "limit-exceeded",
              "%s: the device code unpacks to more than %d GiB in all, and to over %d times its "
              "size",
              name, MOST_GIB, MOST_GROWTH);
}

static bool read_fatbin(Context *ctx, const char *name, Span bytes, uint64_t offset,
                        Fatbin *fatbin) {
  *fatbin = (Fatbin){.name = name};
  Reader reader = reader_at(bytes, 0);
  FatbinHeader header;
  read_into(&reader, &header, sizeof header);
  if (!span_starts(bytes, FATBIN_MAGIC) || header.header_size < sizeof header)
    return report_damage(ctx, name, offset, "no whole fatbin header");
  if (header.size > bytes.size ||
      !span_slice(bytes, 0, header.header_size + header.size, &fatbin->bytes))
    return report_damage(ctx, name, offset, "a fatbin runs past the end");
  fatbin->has_oddities = header.version != 1 || header.header_size != sizeof header;
  for (reader = reader_at(fatbin->bytes, header.header_size); reader_left(&reader);)
    if (!read_entry(ctx, fatbin, &reader, offset)) return false;
  return is_within_limit(ctx, name, unpacked_size(fatbin), fatbin->bytes.size);
}

bool fatbin_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbin *fatbin) {
  if (!read_fatbin(ctx, name, bytes, offset, fatbin)) return false;
  Span rest = span_of(bytes.data + fatbin->bytes.size, bytes.size - fatbin->bytes.size);
  Reader kind = reader_at(rest, sizeof(FatbinHeader));
  if (!span_starts(rest, FATBIN_MAGIC) || read_u16(&kind) != CODE_MARK) return true;
  Fatbin *mark = arena_new(ctx->arena, Fatbin);
  if (!read_fatbin(ctx, name, rest, offset + fatbin->bytes.size, mark)) return false;
  if (mark->others.count) fatbin->mark = mark;
  return true;
}

uint64_t fatbin_extent(const Fatbin *fatbin) {
  return fatbin->bytes.size + (fatbin->mark ? fatbin->mark->bytes.size : 0);
}

bool fatbins_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbins *fatbins) {
  uint64_t unpacked = 0;
  for (size_t at = 0; at < bytes.size;) {
    if (bytes.data[at] == 0) { // The host linker puts padding between fatbins
      at++;
      continue;
    }
    Fatbin fatbin;
    if (!fatbin_read(ctx, name, span_of(bytes.data + at, bytes.size - at), offset + at, &fatbin))
      return false;
    vec_push(ctx->arena, fatbins, fatbin);
    at += fatbin_extent(&fatbin);
    unpacked += unpacked_size(&fatbin);
  }
  return is_within_limit(ctx, name, unpacked, bytes.size);
}

bool fatbin_decompress(const FatbinEntry *entry, void *out) {
  Span in = entry->payload;
  if (entry->packing == PACKING_ZSTD)
    return ZSTD_decompress(out, entry->size, in.data, in.size) == entry->size;
  return entry->packing == PACKING_LZ4 && in.size <= LZ4_MAX_INPUT_SIZE &&
         LZ4_decompress_safe((const char *)in.data, out, (int)in.size, (int)entry->size) ==
             (int)entry->size;
}

bool fatbin_unpack(Context *ctx, Arena *arena, const char *name, const FatbinEntry *entry,
                   Span *code) {
  *code = entry->unpacked.size ? entry->unpacked : entry->payload;
  if (entry->unpacked.size) return true;
  if (entry->packing == PACKING_UNKNOWN)
    return fail(ctx, "unsupported-input",
                "%s: the device code at offset %" PRIu64
                " is packed in a way that cuweld does not know",
                name, entry->offset);
  if (entry->packing != PACKING_NONE) {
    if (entry->size > FATBIN_UNPACKED_LIMIT)
      return fail(ctx, "limit-exceeded",
                  "%s: the device code at offset %" PRIu64 " unpacks to %" PRIu64
                  " bytes, and the limit is 1 GiB",
                  name, entry->offset, entry->size);
    void *out = arena_alloc(arena, entry->size + 1, 1);
    if (!fatbin_decompress(entry, out))
      return report_damage(ctx, name, entry->offset, "device code does not unpack");
    *code = span_of(out, entry->size);
  }
  if (entry->kind == CODE_PTX && code->size)
    code->size = strnlen((const char *)code->data, code->size);
  return true;
}

static size_t lz4_compress(Span code, int level, char *out) {
  if (code.size > LZ4_MAX_INPUT_SIZE) return 0;
  const char *in = (const char *)code.data;
  int size = (int)code.size;
  return (size_t)(level > 1 ? LZ4_compress_HC(in, out, size, size, level)
                            : LZ4_compress_default(in, out, size, size));
}

bool fatbin_compress(Span code, Compression how, void *out, PackedCode *packed) {
  *packed = (PackedCode){PACKING_NONE, code, code.size};
  size_t size = how.packing == PACKING_LZ4 ? lz4_compress(code, how.level, out) : 0;
  if (how.packing == PACKING_ZSTD) {
    size = ZSTD_compress(out, code.size, code.data, code.size, how.level);
    if (ZSTD_isError(size)) return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall;
  }
  if (size && size < code.size && size <= UINT32_MAX)
    *packed = (PackedCode){how.packing, span_of(out, size), code.size};
  return true;
}

static void describe_packing(FatbinEntryHeader *raw, PackedCode code) {
  raw->flags = (raw->flags & ~(uint64_t)(FLAG_LZ4 | FLAG_ZSTD)) |
               (code.packing == PACKING_LZ4 ? FLAG_LZ4 : 0) |
               (code.packing == PACKING_ZSTD ? FLAG_ZSTD : 0);
  raw->packed_size = code.packing ? (uint32_t)code.bytes.size : 0;
  raw->unpacked_size = code.packing ? code.size : 0;
}

// Adds the pieces of an entry that was read from a fatbin: the entry as it was, or if it is
// repacked, a changed copy of its header, the new code and padding.
static void add_pieces(Arena *arena, const FatbinEntry *entry, Spans *pieces) {
  static const uint8_t zeros[8];
  Span code = entry->repacked.bytes;
  if (!code.data) {
    vec_push(arena, pieces, entry->whole);
    return;
  }
  FatbinEntryHeader raw;
  memcpy(&raw, entry->whole.data, sizeof raw);
  describe_packing(&raw, entry->repacked);
  raw.padded_size = code.size + -code.size % 8;
  void *header = memcpy(arena_copy(arena, entry->whole.data, raw.header_size), &raw, sizeof raw);
  vec_push(arena, pieces, span_of(header, raw.header_size));
  vec_push(arena, pieces, code);
  vec_push(arena, pieces, span_of(zeros, -code.size % 8));
}

Spans fatbin_pieces(Arena *arena, const FatbinEntries *entries) {
  Spans pieces = {0};
  FatbinHeader *header = arena_copy(
      arena, &(FatbinHeader){FATBIN_MAGIC, 1, sizeof(FatbinHeader), 0}, sizeof(FatbinHeader));
  vec_push(arena, &pieces, span_of(header, sizeof *header));
  vec_each(entry, entries) add_pieces(arena, entry, &pieces);
  for (size_t i = 1; i < pieces.count; i++) header->size += pieces.items[i].size;
  return pieces;
}

static void copy_entry(Buffer *out, const FatbinEntry *entry) {
  Spans pieces = {0};
  add_pieces(out->arena, entry, &pieces);
  vec_each(piece, &pieces) buffer_add_span(out, *piece);
}

// Fills in the fields of an entry's header that repeat something of its cubin.
static bool describe_cubin(Context *ctx, const FatbinEntry *entry, FatbinEntryHeader *raw,
                           Span *options) {
  ElfFile elf;
  if (!elf_read(ctx, "a linked image", entry->payload, &elf)) return false;
  raw->major = 1;
  raw->minor = elf.header.e_ident[EI_ABIVERSION];
  const ElfSection *compat = elf_section(&elf, ".nv.compat");
  if (compat && entry->arch.number >= FIRST_ARCH_WITH_COMPAT) {
    *options = compat->data;
    raw->flags |= FLAG_COMPAT;
  }
  return true;
}

static bool write_entry(Context *ctx, Buffer *out, const FatbinEntry *entry) {
  FatbinEntryHeader raw = {.kind = entry->kind,
                           .version = ENTRY_VERSION,
                           .arch = entry->arch.number,
                           .minor = (uint16_t)entry->minor,
                           .major = (uint16_t)entry->major};
  raw.flags = FLAG_64_BIT | FLAG_LINUX | (entry->debug ? FLAG_DEBUG : 0) |
              (entry->arch.suffix == 'a' ? FLAG_SUFFIX_A : 0) |
              (entry->arch.suffix == 'f' ? FLAG_SUFFIX_F : 0);
  Span options = span_of_text(entry->options ? entry->options : "");
  if (entry->kind == CODE_CUBIN && !describe_cubin(ctx, entry, &raw, &options)) return false;
  size_t start = buffer_add(out, &raw, sizeof raw);
  if (options.size || entry->kind == CODE_LTO) { // nvlink crashes on LTO-IR with no such record
    raw.options = sizeof raw;
    buffer_add_u32(out, sizeof raw + 8);
    buffer_add_u32(out, (uint32_t)options.size);
    // fatbinary puts the NUL after text, but before a .nv.compat section. This does the same, so
    // that the driver gets the layout that it is used to.
    buffer_grow(out, entry->kind == CODE_CUBIN);
    buffer_add_span(out, options);
    buffer_grow(out, entry->kind != CODE_CUBIN);
    buffer_align(out, 8);
  }
  raw.header_size = (uint32_t)(out->size - start);
  PackedCode code =
      entry->repacked.packing ? entry->repacked : (PackedCode){.bytes = entry->payload};
  describe_packing(&raw, code);
  buffer_add_span(out, code.bytes);
  if (entry->kind == CODE_PTX && !code.packing) buffer_grow(out, 1);
  buffer_align(out, 8);
  raw.padded_size = out->size - start - raw.header_size;
  memcpy(out->data + start, &raw, sizeof raw);
  return true;
}

bool fatbin_of_entries(Context *ctx, const FatbinEntry *entries, size_t count, Span *fatbin) {
  Buffer out = {.arena = ctx->arena};
  size_t room = 0;
  for (size_t i = 0; i < count; i++)
    room += (entries[i].repacked.bytes.data ? entries[i].repacked.bytes : entries[i].payload).size +
            256;
  out.data = vec_reserve(ctx->arena, NULL, 1, 0, &out.capacity, room + 32);
  buffer_grow(&out, sizeof(FatbinHeader));
  for (size_t i = 0; i < count; i++) {
    if (entries[i].whole.size)
      copy_entry(&out, &entries[i]);
    else if (!write_entry(ctx, &out, &entries[i]))
      return false;
  }
  FatbinHeader header = {FATBIN_MAGIC, 1, sizeof header, out.size - sizeof header};
  memcpy(out.data, &header, sizeof header);
  *fatbin = buffer_span(&out);
  return true;
}

const char *code_kind_name(CodeKind kind) {
  if (kind == CODE_CUBIN) return "cubin";
  if (kind == CODE_TILE) return "Tile IR";
  return kind == CODE_PTX ? "PTX" : "LTO-IR";
}

const char *fatbin_entry_name(Arena *arena, const FatbinEntry *entry) {
  if (entry->kind == CODE_CUBIN) return arch_name(arena, "sm_", entry->arch);
  if (entry->kind == CODE_PTX) return arch_name(arena, "compute_", entry->arch);
  if (!entry->arch.number) return code_kind_name(entry->kind);
  return arch_name(arena, entry->kind == CODE_TILE ? "tile_" : "lto_", entry->arch);
}
