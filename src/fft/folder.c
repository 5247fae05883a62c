// Replaces the files in the folder that `cuweld fft` writes, all of them or none. The new files are
// first written to a hidden staging folder inside the real one. The old files are then moved into
// it and the new ones out, by renames that are undone if any of them fails.
#include "fft/private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define CODE_PREFIX "cufft_generated_"

typedef struct Move {
  const char *from, *to;
} Move;

typedef struct FolderUpdate {
  Context *ctx;
  const char *folder, *stage;
  VEC(Move) moves;
} FolderUpdate;

static bool cannot_write(Context *ctx, const char *path) {
  return fail(ctx, "cannot-write", "cannot write %s: %s", path, strerror(errno));
}

// Whether `cuweld fft` writes files with this name, and so may replace or remove this one.
static bool is_ours(const char *name) {
  const char *number = str_after(name, CODE_PREFIX);
  if (!number) return str_equal(name, FFT_HEADER_FILE) || str_equal(name, FFT_DATABASE_FILE);
  const char *ending = number + strspn(number, "0123456789");
  return ending > number && (str_equal(ending, ".fatbin") || str_equal(ending, ".ltoir"));
}

static bool plan_removals(FolderUpdate *update) {
  Arena *arena = update->ctx->arena;
  Strings paths = path_glob(arena, path_join(arena, path_glob_quote(arena, update->folder), "*"));
  vec_each(path, &paths) {
    if (!is_ours(path_base(*path))) continue;
    if (path_is_folder(*path))
      return fail(update->ctx, "cannot-write", "cannot replace %s: it is a folder", *path);
    vec_push(arena, &update->moves,
             (Move){*path, str_format(arena, "%s/old-%zu", update->stage, path_at)});
  }
  return true;
}

static bool plan_file(FolderUpdate *update, const char *name, Span bytes) {
  Arena *arena = update->ctx->arena;
  Move move = {path_join(arena, update->stage, name), path_join(arena, update->folder, name)};
  vec_push(arena, &update->moves, move);
  return file_replace(arena, move.from, bytes) || cannot_write(update->ctx, move.to);
}

static bool plan_files(FolderUpdate *update, const FftDatabase *database, const char *header) {
  Spans code = database_code(update->ctx->arena, database);
  vec_each(piece, &code) {
    const char *name = str_format(update->ctx->arena, CODE_PREFIX "%zu.%s", piece_at,
                                  file_kind(*piece) == FILE_FATBIN ? "fatbin" : "ltoir");
    if (!plan_file(update, name, *piece)) return false;
  }
  return plan_file(update, FFT_HEADER_FILE, span_of_text(header)) &&
         plan_file(update, FFT_DATABASE_FILE, span_of_text(database->text));
}

static bool make_moves(const FolderUpdate *update) {
  const Move *moves = update->moves.items;
  size_t done = 0;
  while (done < update->moves.count && rename(moves[done].from, moves[done].to) == 0) done++;
  if (done == update->moves.count) return true;
  int cause = errno;
  while (done--) rename(moves[done].to, moves[done].from);
  errno = cause;
  return cannot_write(update->ctx, update->folder);
}

static void remove_stage(void *stage) { folder_remove(stage); }

static void unlock(void *fd) { close(*(int *)fd); }

// Locks the folder until the job ends, so that two runs take turns. On a file system that has no
// locks the run goes on without one.
static bool lock_folder(Context *ctx, const char *folder) {
  int *fd = arena_new(ctx->arena, int);
  *fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (*fd < 0) return false;
  context_defer(ctx, unlock, fd);
  flock(*fd, LOCK_EX);
  return true;
}

bool database_write(Context *ctx, const char *folder, const FftDatabase *database,
                    const char *header) {
  char *stage = str_format(ctx->arena, "%s/.cuweld-XXXXXX", folder);
  if (!folder_create(ctx->arena, folder, 0777) || !lock_folder(ctx, folder) || !mkdtemp(stage))
    return cannot_write(ctx, folder);
  context_defer(ctx, remove_stage, stage);
  FolderUpdate update = {.ctx = ctx, .folder = folder, .stage = stage};
  return plan_removals(&update) && plan_files(&update, database, header) &&
         !context_interrupted(ctx) && make_moves(&update);
}
