#include "tune/private.h"

bool copy_write(Context *ctx, const HostFile *file, const Remakes *remakes, const char *output) {
  Arena *arena = ctx->arena;
  const FatbinSection *store = file->images;
  Rewrite rewrite = {arena, .source = file->survey.elf.bytes};
  Span *fatbins = arena_array(arena, Span, store->pieces.count);
  bool has_grown = false;
  NewCodes codes = {0};
  vec_each(remake, remakes) {
    if ((*remake)->code) vec_push(arena, &codes, (NewCode){(*remake)->image, (*remake)->code});
  }
  vec_each(piece, &store->pieces) {
    Span old = piece->fatbin.bytes, *new = &fatbins[piece_at];
    *new = old;
    if (!fatbin_with_code(ctx, piece, &codes, new)) return false;
    has_grown |= new->size > old.size;
    if (new->data != old.data) vec_push(arena, &rewrite.patches, (Patch){old.data, *new});
  }
  return (!has_grown || move_section(ctx, &file->survey, store, fatbins, &rewrite)) &&
         rewrite_to_file(ctx, &rewrite, file->path, output);
}
