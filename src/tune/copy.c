// Writes a finished file again with new machine code in some of its images. The new code is packed
// as tightly as it takes to keep each fatbin at its old size, so that nothing else in the file
// changes. If one fatbin still grows, its whole section moves to the file's end.
#include "tune/private.h"

#include <string.h>

enum {
  FATBIN_SIZE_OFFSET = 8, // Of the size field, both in a fatbin's header and in an entry's
  FIRST_TOOLKIT_WITH_ZSTD = 130,
};

typedef struct NewCode {
  const TunableImage *image;
  const RunnableCode *code;
} NewCode;

typedef VEC(NewCode) NewCodes;

// Chooses how to pack a new cubin. Drivers read zstd only from CUDA 12.4 on, and a program of any
// CUDA 12 may run on an older driver. So zstd is used only if the fatbin has it already, or the
// cubin is from CUDA 13 or later.
static Packing packing_for(const FoundFatbin *found, const Cubin *cubin) {
  vec_each(entry, &found->fatbin.entries) {
    if (entry->packing == PACKING_ZSTD) return PACKING_ZSTD;
  }
  return cubin->toolkit >= FIRST_TOOLKIT_WITH_ZSTD ? PACKING_ZSTD : PACKING_LZ4;
}

static bool pack(Context *ctx, FatbinEntry *entry, Compression how) {
  return fatbin_compress(entry->payload, how, arena_alloc(ctx->arena, entry->payload.size, 1),
                         &entry->repacked) ||
         fail(ctx, "limit-exceeded", "there is no memory to pack device code");
}

// Returns a fatbin's entries with its new cubins among them. Each replaces the cubin for the same
// architecture, or else comes last. `packing` is set only if the fatbin has a new cubin.
static FatbinEntries entries_with(Arena *arena, const FoundFatbin *found, const NewCodes *codes,
                                  Packing *packing) {
  FatbinEntries entries = found->fatbin.entries;
  entries.items = arena_copy(arena, entries.items, entries.count * sizeof *entries.items);
  entries.capacity = entries.count;
  vec_each(new, codes) {
    const TunableImage *image = new->image;
    if (image->found != found) continue;
    const Cubin *cubin = &new->code->cubin;
    FatbinEntry entry = {CODE_CUBIN, image->arch, .payload = cubin->elf.bytes};
    *packing = packing_for(found, cubin);
    if (image_adds_code(image))
      vec_push(arena, &entries, entry);
    else
      entries.items[image->loaded - found->fatbin.entries.items] = entry;
  }
  return entries;
}

static void add_to_size(uint8_t *header, uint64_t more) {
  uint64_t size = 0;
  memcpy(&size, header + FATBIN_SIZE_OFFSET, sizeof size);
  size += more;
  memcpy(header + FATBIN_SIZE_OFFSET, &size, sizeof size);
}

// Pads a new fatbin up to `size`. NVIDIA's tools stop reading a section at a gap, so the padding
// goes inside the first new entry.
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

// Sets `bytes` to the fatbin with its new code, which has the old size or is larger. If the fatbin
// has no new code, `bytes` is left as it is. Returns false after an error.
static bool fatbin_with_code(Context *ctx, const FoundFatbin *found, const NewCodes *codes,
                             Span *bytes) {
  Packing packing = PACKING_NONE;
  FatbinEntries entries = entries_with(ctx->arena, found, codes, &packing);
  if (!packing) return true;
  const Compression tries[] = {
      {PACKING_NONE, 0}, {packing, 4}, {packing, packing == PACKING_ZSTD ? 19 : 12}};
  for (size_t i = 0; i < countof(tries); i++) {
    vec_each(entry, &entries) {
      if (i && !entry->whole.size && !pack(ctx, entry, tries[i])) return false;
    }
    if (!fatbin_of_entries(ctx, entries.items, entries.count, bytes)) return false;
    if (bytes->size <= found->fatbin.bytes.size)
      return pad(ctx, &entries, found->fatbin.bytes.size, bytes);
  }
  return true;
}

const char *fit_obstacle(Context *ctx, const TunableImage *image, const RunnableCode *code) {
  const char *obstacle = move_obstacle(ctx->arena, &image->file->survey, image->file->images);
  Span bytes = {0};
  bool fits =
      obstacle &&
      fatbin_with_code(ctx, image->found, &(NewCodes){&(NewCode){image, code}, 1, 1}, &bytes) &&
      bytes.size == image->found->fatbin.bytes.size;
  return fits ? NULL : obstacle;
}

bool copy_write(Context *ctx, const HostFile *file, const Remakes *remakes, const char *output) {
  Arena *arena = ctx->arena;
  const FatbinSection *images = file->images;
  Rewrite rewrite = {arena, .source = file->survey.elf.bytes};
  Span *fatbins = arena_array(arena, Span, images->fatbins.count);
  bool has_grown = false;
  NewCodes codes = {0};
  vec_each(remake, remakes) {
    if ((*remake)->code) vec_push(arena, &codes, (NewCode){(*remake)->image, (*remake)->code});
  }
  vec_each(found, &images->fatbins) {
    Span old = found->fatbin.bytes, *new = &fatbins[found_at];
    *new = old;
    if (!fatbin_with_code(ctx, found, &codes, new)) return false;
    has_grown |= new->size > old.size;
    if (new->data != old.data) vec_push(arena, &rewrite.patches, (Patch){old.data, *new});
  }
  return (!has_grown || move_section(ctx, &file->survey, images, fatbins, &rewrite)) &&
         rewrite_to_file(ctx, &rewrite, file->path, output);
}
