// Keeps links that run side by side from making the same entry twice. The first process to miss an
// entry claims its key, and the others wait for that entry in place of making it again. A claim is
// a lock on one byte of a file, so it ends with its process, however that ends.
#include "cache/private.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PAUSE_US = 5000, LONGEST_WAIT_MS = 120000 };

static void close_file(void *data) {
  Claims *claims = data;
  if (claims->file >= 0) close(claims->file);
  claims->file = -1;
}

void claims_open(Cache *cache, Claims *claims) {
  Arena *arena = cache->ctx->arena;
  *claims = (Claims){cache, -1, {.release = close_file, .data = claims}};
  arena_hold(arena, &claims->hold);
  if (!cache->folder) return;
  const char *path = path_join(arena, cache->folder, CLAIMS_NAME);
  claims->file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
  cache_share(cache->folder, path);
}

void claims_close(Claims *claims) { arena_release(claims->cache->ctx->arena); }

static struct flock lock_of(Digest key, short type) {
  return (struct flock){.l_type = type, .l_start = (off_t)(key.low >> 2), .l_len = 1};
}

// On a file system that has no locks every claim is granted, so each link does its own work.
ClaimAnswer claims_take(Claims *claims, Digest key, Span *value) {
  struct flock lock = lock_of(key, F_WRLCK);
  if (claims->file >= 0 && fcntl(claims->file, F_OFD_SETLK, &lock) != 0 &&
      (errno == EAGAIN || errno == EACCES))
    return CLAIM_REFUSED;
  if (!cache_get_again(claims->cache, key, value)) return CLAIM_GRANTED;
  claims_release(claims, key);
  return CLAIM_NEEDLESS;
}

void claims_release(Claims *claims, Digest key) {
  struct flock lock = lock_of(key, F_UNLCK);
  if (claims->file >= 0) fcntl(claims->file, F_OFD_SETLK, &lock);
}

void claims_await(Claims *claims, Digest key) {
  Context *ctx = claims->cache->ctx;
  double start = clock_ms();
  while (claims->file >= 0 && !context_interrupted(ctx)) {
    struct flock lock = lock_of(key, F_WRLCK);
    if (fcntl(claims->file, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) break;
    if (ctx->on_wait) ctx->on_wait(ctx, "another link", 0, 1);
    if (clock_ms() - start > LONGEST_WAIT_MS) close_file(claims);
    usleep(PAUSE_US);
  }
  if (ctx->on_wait) ctx->on_wait(ctx, NULL, 1, 1);
}
