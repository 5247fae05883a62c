#include "report/package.h"

#include "base/file.h"
#include "base/path.h"
#include "format/zip.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_SIZE = 4096, DEEPEST_ZIP = 2 };

typedef struct PackageWalk {
  Context *ctx;
  Package *package;
  Map visited;   // Files and folders, by device and inode
  Strings links; // Symbolic links wait until the end, so that a file goes by its own name
  const char *top;
  size_t zip_depth;
} PackageWalk;

static void add_unseen(PackageWalk *walk, const char *name, const char *reason) {
  Arena *arena = walk->ctx->arena;
  vec_push(arena, &walk->package->unseen, str_format(arena, "%s %s", name, reason));
}

static bool is_named(const char *name, const char *const *globs) {
  for (; *globs; globs++)
    if (fnmatch(*globs, path_base(name), 0) == 0) return true;
  return false;
}

static const char *const device_files[] = {"*.cubin", "*.fatbin", "*.ptx", "*.ltoir", NULL};
static const char *const host_files[] = {"*.so", "*.so.[0-9]", "*.so.*[0-9]", "*.whl", NULL};

// Contents decide. A name only keeps a damaged file from passing for one of another kind.
static bool is_wanted(PackageWalk *walk, const char *name, Span head) {
  FileKind kind = file_kind(head);
  if (kind == FILE_PTX && !span_contains(head, ".target")) kind = FILE_OTHER; // A style sheet
  if (kind != FILE_OTHER || zip_starts(head) || span_starts(head, "MZ")) return true;
  const char *dot = strrchr(name, '.');
  if (dot && str_listed(dot, ".gz .xz .zst .bz2 .lz4")) {
    const char *stem = str_of_span(walk->ctx->arena, span_of(name, (size_t)(dot - name)));
    if (is_named(stem, device_files) || is_named(stem, host_files))
      add_unseen(walk, name, "is compressed");
    return false;
  }
  // A library's name may be that of a linker script.
  bool is_text = head.size && !memchr(head.data, 0, head.size);
  return is_named(name, device_files) || (is_named(name, host_files) && !is_text);
}

static void add_zip(PackageWalk *walk, const char *prefix, const char *title, Span bytes);

static void add_file(PackageWalk *walk, const char *name, const char *title, Span bytes) {
  Context *ctx = walk->ctx;
  if (zip_starts(bytes) && walk->zip_depth > DEEPEST_ZIP) {
    add_unseen(walk, name, "lies inside too many other zips");
  } else if (zip_starts(bytes)) {
    add_zip(walk, str_format(ctx->arena, "%s/", name), title, bytes);
  } else {
    Inventory inventory = inventory_of(ctx, title, bytes, true);
    if (inventory.holdings.count || inventory.unseen.count)
      vec_push(ctx->arena, &walk->package->files, (PackedFile){name, inventory});
  }
}

// The entry's file is gone once it is mapped, so one name serves for all.
static bool add_entry(PackageWalk *walk, const char *name, const Zip *zip, const ZipEntry *entry) {
  Context *ctx = walk->ctx;
  Span head, bytes;
  if (!zip_head(ctx, zip, entry, HEAD_SIZE, &head)) return false;
  if (!is_wanted(walk, name, head)) return true;
  const char *path = temp_path(ctx, "entry");
  bool ok = path && zip_unpack(ctx, zip, entry, path) && file_map(ctx, path, &bytes);
  if (path) unlink(path);
  if (ok) add_file(walk, name, zip_entry_title(ctx->arena, zip, entry), bytes);
  return ok;
}

static void add_zip(PackageWalk *walk, const char *prefix, const char *title, Span bytes) {
  Context *ctx = walk->ctx;
  Zip *zip = arena_new(ctx->arena, Zip);
  if (!zip_read(ctx, title, bytes, zip)) {
    add_unseen(walk, title, "could not be read");
    return;
  }
  walk->zip_depth++;
  vec_each(entry, &zip->entries) {
    if (str_ends(entry->name, "/") || context_interrupted(ctx)) continue;
    const char *name = str_format(ctx->arena, "%s%s", prefix, entry->name);
    if (!*prefix && str_ends(name, ".dist-info/WHEEL")) walk->package->kind = "wheel";
    walk->package->file_count++;
    walk->package->size += entry->size;
    if (!add_entry(walk, name, zip, entry)) add_unseen(walk, name, "could not be read");
  }
  walk->zip_depth--;
  file_release(bytes);
}

static bool read_head(const char *path, uint8_t room[HEAD_SIZE], Span *head) {
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return false;
  ssize_t got = read(fd, room, HEAD_SIZE);
  close(fd);
  *head = span_of(room, got > 0 ? (size_t)got : 0);
  return got >= 0;
}

static void add_unreadable(PackageWalk *walk, const char *name) {
  add_unseen(walk, *name ? name : walk->top,
             str_format(walk->ctx->arena, "cannot be read: %s", strerror(errno)));
}

static void add_regular(PackageWalk *walk, const char *name, const char *path, uint64_t size) {
  uint8_t room[HEAD_SIZE];
  Span head, bytes;
  if (!read_head(path, room, &head)) {
    add_unreadable(walk, name);
    return;
  }
  walk->package->file_count += !zip_starts(head);
  walk->package->size += zip_starts(head) ? 0 : size;
  if (!is_wanted(walk, name, head)) return;
  if (!file_map(walk->ctx, path, &bytes)) {
    add_unseen(walk, name, "could not be read");
    return;
  }
  size_t before = walk->package->files.count;
  add_file(walk, name, path, bytes);
  if (walk->package->files.count > before && !file_kind_is_device_code(file_kind(bytes)))
    vec_push(walk->ctx->arena, &walk->package->shrinkable, path);
}

static void add_path(PackageWalk *walk, const char *name);

static void add_folder(PackageWalk *walk, const char *name, const char *path) {
  Arena *arena = walk->ctx->arena;
  Strings names = {0};
  DIR *folder = opendir(path);
  if (!folder) {
    add_unreadable(walk, name);
    return;
  }
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (!str_listed(entry->d_name, ". .."))
      vec_push(arena, &names, str_format(arena, "%s%s%s", name, *name ? "/" : "", entry->d_name));
  closedir(folder);
  strings_sort(&names);
  vec_each(inner, &names) {
    struct stat status;
    if (lstat(path_join(arena, walk->top, *inner), &status) == 0 && S_ISLNK(status.st_mode))
      vec_push(arena, &walk->links, *inner);
    else
      add_path(walk, *inner);
  }
}

// A link to a folder above the top would bring in all that lies beside the package.
static bool is_above_top(const PackageWalk *walk, const char *path) {
  Arena *arena = walk->ctx->arena;
  const char *top = path_real(arena, walk->top), *real = path_real(arena, path);
  const char *rest = top && real ? str_after(top, real) : NULL;
  return rest && *rest && (*rest == '/' || str_equal(real, "/"));
}

static void add_path(PackageWalk *walk, const char *name) {
  Arena *arena = walk->ctx->arena;
  const char *path = path_join(arena, walk->top, name);
  struct stat status;
  if (stat(path, &status) != 0) {
    if (errno != ENOENT || is_named(name, host_files)) add_unreadable(walk, name);
    return;
  }
  const char *key =
      str_format(arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
  if (context_interrupted(walk->ctx) || !map_add(arena, &walk->visited, key)) return;
  if (S_ISREG(status.st_mode)) add_regular(walk, name, path, (uint64_t)status.st_size);
  if (S_ISDIR(status.st_mode) && !is_above_top(walk, path)) add_folder(walk, name, path);
}

static int compare_files(const void *left, const void *right) {
  return strcmp(((const PackedFile *)left)->name, ((const PackedFile *)right)->name);
}

Package *package_read(Context *ctx, const char *path) {
  PackageWalk walk = {ctx, arena_new(ctx->arena, Package), .top = path};
  uint8_t room[HEAD_SIZE];
  Span bytes;
  if (path_is_folder(path)) {
    walk.package->kind = "folder";
    add_path(&walk, "");
    vec_each(link, &walk.links) add_path(&walk, *link);
  } else if (path_is_file(path) && read_head(path, room, &bytes) && zip_starts(bytes) &&
             file_map(ctx, path, &bytes)) {
    walk.package->kind = "zip";
    add_zip(&walk, "", path, bytes);
  } else {
    return NULL;
  }
  vec_sort(&walk.package->files, compare_files);
  return walk.package;
}
