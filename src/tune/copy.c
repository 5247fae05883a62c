// A fatbin that can be packed into its old size stays where it is, so nothing else in the file
// changes. If one cannot, its whole section moves to the file's end.
#include "tune/copy.h"

#include "tune/move_section.h"

#include <string.h>

enum {
  FATBIN_SIZE_OFFSET = 8, // Of the size in a fatbin's header, and in an entry's
  FIRST_TOOLKIT_WITH_ZSTD = 130,
};

// Drivers read zstd from CUDA 12.4 on, and a program of any CUDA 12 may run on an older one.
static Packing packing_for(const Piece *piece, const Cubin *cubin) {
  vec_each(entry, &piece->fatbin.entries) {
    if (entry->packing == PACKING_ZSTD) return PACKING_ZSTD;
  }
  return cubin->toolkit >= FIRST_TOOLKIT_WITH_ZSTD ? PACKING_ZSTD : PACKING_LZ4;
}

static bool pack(Context *ctx, FatbinEntry *entry, Compression how) {
  return fatbin_compress(entry->payload, how, arena_alloc(ctx->arena, entry->payload.size, 1),
                         &entry->repacked) ||
         fail(ctx, "limit-exceeded", "there is no memory to pack device code");
}

// Each new cubin takes the place of the one for the same architecture, or else comes last.
static FatbinEntries entries_with(Arena *arena, const Piece *piece, const Remakes *remakes,
                                  Packing *packing) {
  FatbinEntries entries = {0};
  vec_each(entry, &piece->fatbin.entries) vec_push(arena, &entries, *entry);
  vec_each(remake, remakes) {
    const TunableImage *image = (*remake)->image;
    if (image->piece != piece || !(*remake)->code) continue;
    const Cubin *cubin = &(*remake)->code->cubin;
    FatbinEntry entry = {CODE_CUBIN, image->arch, .payload = cubin->elf.bytes};
    *packing = packing_for(piece, cubin);
    if (image_adds_code(image))
      vec_push(arena, &entries, entry);
    else
      entries.items[image->loaded - piece->fatbin.entries.items] = entry;
  }
  return entries;
}

static void add_to_size(uint8_t *header, uint64_t more) {
  uint64_t size = 0;
  memcpy(&size, header + FATBIN_SIZE_OFFSET, sizeof size);
  size += more;
  memcpy(header + FATBIN_SIZE_OFFSET, &size, sizeof size);
}

// NVIDIA's tools stop reading a section at a gap, so a new entry's padding takes up what is left.
static bool pad(Context *ctx, const FatbinEntries *entries, size_t size, Span *bytes) {
  Fatbin fatbin;
  if (!fatbin_read(ctx, "the new fatbin", *bytes, 0, &fatbin)) return false;
  size_t index = 0, more = size - bytes->size;
  while (entries->items[index].whole.size) index++;
  Span entry = fatbin.entries.items[index].whole;
  size_t end = (size_t)(end_of(entry) - bytes->data);
  uint8_t *padded = arena_alloc(ctx->arena, size, 1);
  memcpy(padded, bytes->data, end);
  memcpy(padded + end + more, bytes->data + end, bytes->size - end);
  add_to_size(padded, more);
  add_to_size(padded + (entry.data - bytes->data), more);
  *bytes = span_of(padded, size);
  return true;
}

// Leaves `bytes` as it is if the piece has no new code.
static bool new_fatbin(Context *ctx, const Piece *piece, const Remakes *remakes, Span *bytes) {
  Packing packing = PACKING_NONE;
  FatbinEntries entries = entries_with(ctx->arena, piece, remakes, &packing);
  if (!packing) return true;
  const Compression tries[] = {{PACKING_NONE, 0}, {packing, 4}, {packing, 12}};
  for (size_t i = 0; i < countof(tries); i++) {
    vec_each(entry, &entries) {
      if (i && !entry->whole.size && !pack(ctx, entry, tries[i])) return false;
    }
    if (!fatbin_of_entries(ctx, entries.items, entries.count, bytes)) return false;
    if (bytes->size <= piece->fatbin.bytes.size)
      return pad(ctx, &entries, piece->fatbin.bytes.size, bytes);
  }
  return true;
}

bool copy_write(Context *ctx, const HostFile *file, const Remakes *remakes, const char *output) {
  Arena *arena = ctx->arena;
  const Store *store = file->images;
  Rewrite rewrite = {arena, .source = file->survey.elf.bytes};
  Span *fatbins = arena_array(arena, Span, store->pieces.count);
  bool has_grown = false;
  vec_each(piece, &store->pieces) {
    Span old = piece->fatbin.bytes, *new = &fatbins[piece_at];
    *new = old;
    if (!new_fatbin(ctx, piece, remakes, new)) return false;
    has_grown |= new->size > old.size;
    if (new->data != old.data) vec_push(arena, &rewrite.patches, (Patch){old.data, *new});
  }
  return (!has_grown || move_section(ctx, &file->survey, store, fatbins, &rewrite)) &&
         rewrite_to_file(ctx, &rewrite, file->path, output);
}
