// The ledger is the one file that all users of a cache update. It holds the counts of hits and
// misses, and enough to tell the cache's size without listing its folder.
#include "cache/private.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { LEDGER_VERSION = 1, LOCK_ATTEMPTS = 500, LOCK_PAUSE_US = 1000 };
enum { OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

typedef struct StoredLedger {
  uint64_t version;
  Ledger ledger;
  Digest checksum;
} StoredLedger;

static StoredLedger stored_form(Ledger ledger) {
  return (StoredLedger){LEDGER_VERSION, ledger, digest_of(span_of(&ledger, sizeof ledger))};
}

static Ledger load(int fd) {
  StoredLedger stored;
  if (pread(fd, &stored, sizeof stored, 0) != sizeof stored) return (Ledger){0};
  bool sound = stored.version == LEDGER_VERSION &&
               digest_equal(stored.checksum, stored_form(stored.ledger).checksum);
  return sound ? stored.ledger : (Ledger){0};
}

// Locks the ledger, and returns false if it stays locked for half a second, since the holder may be
// a stopped process. On a file system that has no locks this goes on without one, and the worst
// that can happen is a lost count.
static bool lock(int fd, short type) {
  for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = type}) == 0 ||
        (errno != EAGAIN && errno != EACCES))
      return true;
    usleep(LOCK_PAUSE_US);
  }
  return false;
}

Ledger ledger_read(Arena *arena, const char *folder) {
  int fd = open(path_join(arena, folder, LEDGER_NAME), O_RDONLY | OPEN_FLAGS);
  if (fd < 0) return (Ledger){0};
  lock(fd, F_RDLCK);
  Ledger ledger = load(fd);
  close(fd);
  return ledger;
}

static bool apply(int fd, Ledger *change) {
  Ledger old = load(fd);
  *change = (Ledger){old.hits + change->hits, old.misses + change->misses,
                     old.written + change->written, change->sweep.time ? change->sweep : old.sweep};
  // A count would fall below zero if a hit or a miss is taken back after the cache was cleared.
  if (change->hits > INT64_MAX) change->hits = 0;
  if (change->misses > INT64_MAX) change->misses = 0;
  StoredLedger stored = stored_form(*change);
  return pwrite(fd, &stored, sizeof stored, 0) == sizeof stored;
}

bool ledger_update(Arena *arena, const char *folder, Ledger *change) {
  const char *path = path_join(arena, folder, LEDGER_NAME);
  int fd = open(path, O_RDWR | OPEN_FLAGS);
  if (fd < 0 && errno == ENOENT && folder_create(arena, folder, 0700)) {
    fd = open(path, O_RDWR | O_CREAT | OPEN_FLAGS, 0666);
    cache_share(folder, path);
  }
  if (fd < 0) return false;
  bool ok = lock(fd, F_WRLCK) && apply(fd, change);
  close(fd);
  return ok;
}
