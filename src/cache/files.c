// Lists the files that belong to the cache, and sets their permissions. The folder may hold other
// programs' files too, which must never be counted or removed.
#include "cache/private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_DIGITS = 2, ENTRY_DIGITS = 30, DRAFT_DIGITS = 16 };

static bool is_hex(const char *text, size_t digits) {
  return text && strspn(text, "0123456789abcdef") == digits && !text[digits];
}

// Whether a file with an entry's kind of name is really cuweld's, since other stores name their
// files in the same way. An entry that is cut short or damaged still shows the start of the magic
// text, or its own key.
static bool is_entry(Arena *arena, const char *path) {
  EntryHeader header = {0};
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return false;
  ssize_t got = read(fd, &header, sizeof header);
  close(fd);
  size_t known = (size_t)got < sizeof header.magic ? (size_t)got : sizeof header.magic;
  return memcmp(header.magic, ENTRY_MAGIC, known) == 0 ||
         str_equal(digest_hex(arena, header.key) + FOLDER_DIGITS, path_base(path));
}

static void close_listing(void *listing) { closedir(listing); }

static bool list_names(Arena *arena, const char *folder, Strings *names) {
  DIR *listing = opendir(folder);
  if (!listing) return errno == ENOENT;
  ArenaHold hold = {.release = close_listing, .data = listing};
  arena_hold(arena, &hold);
  for (const struct dirent *item; (item = readdir(listing));)
    vec_push(arena, names, str_copy(arena, item->d_name));
  arena_release(arena);
  return true;
}

static void add_files(Arena *arena, const char *folder, CacheFiles *files) {
  Strings names = {0};
  list_names(arena, folder, &names);
  vec_each(name, &names) {
    const char *path = path_join(arena, folder, *name);
    bool is_draft = is_hex(str_after(*name, DRAFT_PREFIX), DRAFT_DIGITS);
    struct stat status;
    if ((is_draft || is_hex(*name, ENTRY_DIGITS)) && lstat(path, &status) == 0 &&
        S_ISREG(status.st_mode) && (is_draft || is_entry(arena, path)))
      vec_push(arena, files, (CacheFile){path, (uint64_t)status.st_size, status.st_mtim, is_draft});
  }
}

static int compare_use(const void *left, const void *right) {
  struct timespec a = ((const CacheFile *)left)->used, b = ((const CacheFile *)right)->used;
  if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
  return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

bool cache_files(Arena *arena, const char *folder, CacheFiles *files) {
  Strings names = {0};
  *files = (CacheFiles){0};
  if (!list_names(arena, folder, &names)) return false;
  vec_each(name, &names) {
    if (is_hex(*name, FOLDER_DIGITS)) add_files(arena, path_join(arena, folder, *name), files);
  }
  vec_sort(files, compare_use);
  return true;
}

void cache_share(const char *folder, const char *path) {
  struct stat outer, inner;
  // In a sticky folder, such as /tmp, users are not meant to change each other's files.
  if (stat(folder, &outer) != 0 || (outer.st_mode & S_ISVTX) || lstat(path, &inner) != 0) return;
  mode_t shared = (outer.st_mode & S_IWGRP ? S_IRWXG : 0) | (outer.st_mode & S_IWOTH ? S_IRWXO : 0);
  if (!S_ISDIR(inner.st_mode)) shared &= 0666;
  if (shared & ~inner.st_mode)
    fchmodat(AT_FDCWD, path, (inner.st_mode | shared) & ALLPERMS, AT_SYMLINK_NOFOLLOW);
}
