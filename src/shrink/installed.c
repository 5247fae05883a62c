// Keeps the RECORD files of installed Python packages true when one of their files is replaced.
//
// A file and its RECORD cannot be renamed at once. So the new RECORD first *waits* beside the old
// one under another name, then the file is replaced, and then the RECORD. After a kill, the next
// run finds the waiting RECORD, and the file's contents show whether that or the old one is true.
#include "shrink/private.h"

#include "package/package.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct InstalledPackage {
  const char *path, *waiting_path; // Those of its RECORD, and of the new one that waits
  const char *base;                // The folder that the paths in its RECORD start from
  WheelRecord record;
} InstalledPackage;

// A package's row for a file. `next` leads to the rows that other packages have for the same file,
// and to those for its other names.
typedef struct RecordRow {
  InstalledPackage *package;
  ListedFile *row;
  struct RecordRow *next;
} RecordRow;

struct InstalledRecords {
  Map listings; // The first RecordRow for each file, by device and inode
  pthread_mutex_t lock;
  Arena renewed; // Holds the strings of the updated rows
};

enum { KEY_SIZE = 48 };

static bool file_key(const char *path, char key[KEY_SIZE]) {
  struct stat status;
  return stat(path, &status) == 0 &&
         snprintf(key, KEY_SIZE, "%jx %jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino) > 0;
}

static bool read_record(Context *ctx, const char *path, WheelRecord *record) {
  Span text;
  if (!path_is_file(path)) return false;
  if (!file_read_at_most(ctx->arena, path, WHEEL_RECORD_LIMIT, &text))
    return fail(ctx, "unreadable-input", "cannot read %s: %s", path, strerror(errno));
  return wheel_record_read(ctx, path, text, record);
}

// Returns whether each row that `new` changes matches the file as it now is.
static bool is_true_where_it_differs(Context *ctx, const InstalledPackage *package,
                                     const WheelRecord *new) {
  if (new->files.count != package->record.files.count) return false;
  vec_each(row, &new->files) {
    const ListedFile *old = &package->record.files.items[row_at];
    Span bytes;
    if ((!str_equal(old->hash, row->hash) || !str_equal(old->size, row->size)) &&
        (!file_map(ctx, path_join(ctx->arena, package->base, row->path), &bytes) ||
         listed_file_check(ctx, row, bytes) != ROW_MATCHES))
      return false;
  }
  return true;
}

// Deals with a waiting RECORD that a killed run has left. It replaces the old one if the file was
// replaced before the kill, and is removed otherwise.
static void finish_killed_run(Context *ctx, InstalledPackage *package) {
  Context *quiet = context_aside(ctx);
  WheelRecord new;
  if (read_record(quiet, package->waiting_path, &new) &&
      is_true_where_it_differs(quiet, package, &new) &&
      rename(package->waiting_path, package->path) == 0)
    package->record = new;
  else
    unlink(package->waiting_path);
}

static void add_package(Context *ctx, InstalledRecords *installed, const char *path) {
  Arena *arena = ctx->arena;
  Context *quiet = context_aside(ctx);
  const char *folder = path_folder(arena, path);
  InstalledPackage *package = arena_new(arena, InstalledPackage);
  *package = (InstalledPackage){path, path_join(arena, folder, DRAFT_PREFIX "RECORD"),
                                .base = path_folder(arena, folder)};
  if (!read_record(quiet, path, &package->record)) {
    vec_each(fault, &quiet->diagnostics)
      report(ctx, SEVERITY_WARNING, "stale-record", "%s, so it is left as it is",
             (*fault)->message);
    return;
  }
  finish_killed_run(ctx, package);
  vec_each(row, &package->record.files) {
    char key[KEY_SIZE];
    if ((!*row->hash && !*row->size) || !file_key(path_join(arena, package->base, row->path), key))
      continue;
    void **slot = map_slot(arena, &installed->listings, str_copy(arena, key));
    *slot = arena_copy(arena, &(RecordRow){package, row, *slot}, sizeof(RecordRow));
  }
}

static void close_lock(void *fd) { close(*(int *)fd); }

// A failure to lock is ignored, since not every file system has locks.
void folder_lock(Context *ctx, const char *path) {
  int *fd = arena_new(ctx->arena, int);
  if ((*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) return;
  context_defer(ctx, close_lock, fd);
  while (flock(*fd, LOCK_EX) != 0 && errno == EINTR && !context_interrupted(ctx)) continue;
}

static void free_renewed(void *arena) { arena_free(arena); }

InstalledRecords *installed_open(Context *ctx, const char *path, const Strings *records) {
  Arena *arena = ctx->arena;
  InstalledRecords *installed = arena_new(arena, InstalledRecords);
  installed->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  context_defer(ctx, free_renewed, &installed->renewed);
  vec_each(record, records) add_package(ctx, installed, *record);
  while (*path == '/' && path[1]) {
    path = path_folder(arena, path);
    Strings found =
        path_glob(arena, str_format(arena, "%s/*.dist-info/RECORD", path_glob_quote(arena, path)));
    if (found.count) folder_lock(ctx, path);
    vec_each(record, &found) {
      if (!strings_contain(records, *record)) add_package(ctx, installed, *record);
    }
  }
  return installed;
}

static const RecordRow *listings_of(const InstalledRecords *installed, const char *path) {
  char key[KEY_SIZE];
  return file_key(path, key) ? map_get(&installed->listings, key) : NULL;
}

bool installed_lists(const InstalledRecords *installed, const char *path) {
  return listings_of(installed, path);
}

// A row of a RECORD, and the contents that it is to get.
typedef struct RowUpdate {
  const RecordRow *listing;
  ListedFile row;
} RowUpdate;

typedef VEC(RowUpdate) RowUpdates;

// Works out the new rows for the file at `path`. A row that did not match the old file is left
// alone, since a new hash must not vouch for a file that was changed. The rows for the file's other
// hard links are left too: each link is replaced in its own turn, or not at all.
static bool find_row_updates(Context *ctx, const InstalledRecords *installed,
                             const DraftFile *draft, const char *path, Span old,
                             RowUpdates *updates) {
  Arena *arena = ctx->arena;
  const char *real = path_real(arena, path);
  Span new;
  if (!file_map(ctx, draft->path, &new)) return false;
  for (const RecordRow *each = listings_of(installed, path); each; each = each->next) {
    if (!str_equal(real, path_real(arena, path_join(arena, each->package->base, each->row->path))))
      continue;
    if (listed_file_check(ctx, each->row, old) == ROW_MATCHES)
      vec_push(arena, updates, (RowUpdate){each, listed_file_renew(ctx, each->row, new)});
    else
      report(ctx, SEVERITY_WARNING, "stale-record",
             "%s did not match its row in %s, which is left as it is", path, each->package->path);
  }
  return true;
}

// Exchanges the packages' rows with the new ones. A second call undoes the first.
static void swap_rows(const RowUpdates *updates) {
  vec_each(update, updates) {
    ListedFile old = *update->listing->row;
    *update->listing->row = update->row;
    update->row = old;
  }
}

static bool write_waiting(Context *ctx, const InstalledPackage *package) {
  DraftFile *draft = draft_open(ctx, package->path);
  return draft &&
         (write_at(draft->fd, wheel_record_text(ctx->arena, &package->record), 0) ||
          draft_failed(ctx, draft)) &&
         draft_finish(ctx, draft, package->path, true) &&
         draft_rename(ctx, draft, package->waiting_path);
}

// Replaces the file and its RECORDs, in the order that the top of this file gives.
static bool commit(Context *ctx, DraftFile *draft, const char *path, const RowUpdates *updates) {
  bool is_replaced = true, ok = true;
  swap_rows(updates);
  vec_each(update, updates)
    is_replaced = is_replaced && write_waiting(ctx, update->listing->package);
  is_replaced = is_replaced && draft_rename(ctx, draft, path);
  if (!is_replaced) swap_rows(updates);
  // Two rows may belong to one package, whose waiting RECORD is then gone the second time.
  vec_each(update, updates) {
    const InstalledPackage *package = update->listing->package;
    if (!is_replaced)
      unlink(package->waiting_path);
    else if (rename(package->waiting_path, package->path) != 0 && errno != ENOENT)
      ok = draft_failed(ctx, &(DraftFile){.name = package->path});
  }
  return is_replaced && ok;
}

static void unlock(void *lock) { pthread_mutex_unlock(lock); }

bool installed_replace(Context *ctx, InstalledRecords *installed, DraftFile *draft,
                       const char *path, Span old) {
  RowUpdates updates = {0};
  if (!find_row_updates(ctx, installed, draft, path, old, &updates)) return false;
  pthread_mutex_lock(&installed->lock);
  arena_hold(ctx->arena, &(ArenaHold){.release = unlock, .data = &installed->lock});
  vec_each(update, &updates) {
    update->row.hash = str_copy(&installed->renewed, update->row.hash);
    update->row.size = str_copy(&installed->renewed, update->row.size);
  }
  bool ok = commit(ctx, draft, path, &updates);
  arena_release(ctx->arena);
  return ok;
}
