// Writes a *rewrite*: a new file that is described as changes to an old one, so that neither has to
// be held in memory. Every place in a rewrite is a pointer into the old file's bytes.
#include "shrink/private.h"

#include <unistd.h>

enum { CHUNK_SIZE = 4 << 20 };

void rewrite_set(Rewrite *rewrite, const uint8_t *place, const void *data, size_t size) {
  Span copy = span_of(arena_copy(rewrite->arena, data, size), size);
  vec_push(rewrite->arena, &rewrite->patches, (Patch){place, copy});
}

const MovedRange *rewrite_move_of(const Rewrite *rewrite, const uint8_t *place) {
  vec_each(move, &rewrite->moves) {
    if (lies_in(place, move->from)) return move;
  }
  return NULL;
}

uint64_t rewrite_offset(const Rewrite *rewrite, const uint8_t *place) {
  const MovedRange *move = rewrite_move_of(rewrite, place);
  if (move) place = move->to + (place - move->from.data);
  uint64_t offset = (uint64_t)(place - rewrite->source.data);
  vec_each(cut, &rewrite->cuts) {
    if (place > cut->data) offset -= lies_in(place, *cut) ? (size_t)(place - cut->data) : cut->size;
  }
  return offset;
}

uint64_t rewrite_size(const Rewrite *rewrite) {
  return rewrite_offset(rewrite, end_of(rewrite->source));
}

// Writes `bytes` at an offset of the draft. If they are the old file's, their pages are given back
// to the system as they are written.
static bool put(Context *ctx, const Rewrite *rewrite, const DraftFile *draft, Span bytes,
                uint64_t offset) {
  for (size_t done = 0; done < bytes.size; done += CHUNK_SIZE) {
    size_t left = bytes.size - done;
    Span chunk = span_of(bytes.data + done, left < CHUNK_SIZE ? left : CHUNK_SIZE);
    if (context_interrupted(ctx)) return false;
    if (!write_at(draft->fd, chunk, offset + done)) return draft_failed(ctx, draft);
    if (lies_in(chunk.data, rewrite->source)) file_release(chunk);
  }
  return true;
}

static int compare_places(const void *left, const void *right) {
  const Span *a = left, *b = right;
  return (a->data > b->data) - (a->data < b->data);
}

static bool copy(Context *ctx, const Rewrite *rewrite, const DraftFile *draft, const uint8_t *from,
                 const uint8_t *to) {
  return from >= to || put(ctx, rewrite, draft, span_of(from, (size_t)(to - from)),
                           rewrite_offset(rewrite, from));
}

bool rewrite_write(Context *ctx, Rewrite *rewrite, const DraftFile *draft) {
  const uint8_t *from = rewrite->source.data;
  vec_sort(&rewrite->blanks, compare_places);
  vec_each(blank, &rewrite->blanks) {
    if (!copy(ctx, rewrite, draft, from, blank->data)) return false;
    from = end_of(*blank);
  }
  if (!copy(ctx, rewrite, draft, from, end_of(rewrite->source))) return false;
  vec_each(move, &rewrite->moves) {
    if (!copy(ctx, rewrite, draft, move->from.data, end_of(move->from))) return false;
  }
  vec_each(patch, &rewrite->patches) {
    if (!put(ctx, rewrite, draft, patch->bytes, rewrite_offset(rewrite, patch->place)))
      return false;
  }
  return ftruncate(draft->fd, (off_t)rewrite_size(rewrite)) == 0 || draft_failed(ctx, draft);
}

bool rewrite_to_file(Context *ctx, Rewrite *rewrite, const char *input, const char *output) {
  DraftFile *draft = draft_open(ctx, output);
  return draft && rewrite_write(ctx, rewrite, draft) &&
         draft_finish(ctx, draft, input, path_same_file(input, output)) &&
         draft_rename(ctx, draft, output);
}
