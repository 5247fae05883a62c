// Reading input files, writing each output whole or not at all, and the job's temporary folder.
#include "base/base.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

// A file that file_map has mapped, with its status at that time.
typedef struct MappedFile {
  const char *path;
  void *address;
  struct stat status;
} MappedFile;

static void unmap(void *data) {
  MappedFile *file = data;
  if (file->address) munmap(file->address, (size_t)file->status.st_size);
}

// Closes `fd`, and returns whether both the work on it (`ok`) and the closing succeeded. errno is
// left as the first failure set it.
static bool close_keeping_errno(int fd, bool ok) {
  int cause = errno;
  if (close(fd) != 0 && ok) return false;
  errno = cause;
  return ok;
}

static bool map_descriptor(int fd, MappedFile *file) {
  if (fstat(fd, &file->status) != 0) return false;
  if (S_ISDIR(file->status.st_mode)) {
    errno = EISDIR;
    return false;
  }
  if (file->status.st_size == 0) return true;
  void *address = mmap(NULL, (size_t)file->status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  file->address = address == MAP_FAILED ? NULL : address;
  return file->address != NULL;
}

bool file_map(Context *ctx, const char *path, Span *bytes) {
  MappedFile *file = arena_new(ctx->arena, MappedFile);
  file->path = path;
  context_defer(ctx, unmap, file);
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0 || !close_keeping_errno(fd, map_descriptor(fd, file)))
    return fail(ctx, "unreadable-input", "cannot read %s: %s", path, strerror(errno));
  vec_push(ctx->arena, &context_job(ctx)->mapped, file);
  *bytes = span_of(file->address, (size_t)file->status.st_size);
  return true;
}

static bool is_unchanged(const MappedFile *file) {
  struct stat now;
  const struct stat *then = &file->status;
  return stat(file->path, &now) == 0 && now.st_ino == then->st_ino &&
         now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

bool files_unchanged(Context *ctx) {
  bool ok = true;
  vec_each(file, &context_job(ctx)->mapped) {
    if (!is_unchanged(*file))
      ok = fail(ctx, "input-changed", "%s changed while it was in use", (*file)->path);
  }
  return ok;
}

void file_release(Span bytes) {
  size_t lead = (uintptr_t)bytes.data % (size_t)getpagesize();
  if (bytes.size) madvise((void *)(bytes.data - lead), bytes.size + lead, MADV_DONTNEED);
}

void file_release_if_mapped(Context *ctx, Span bytes) {
  vec_each(file, &context_job(ctx)->mapped) {
    uintptr_t offset = (uintptr_t)bytes.data - (uintptr_t)(*file)->address;
    if ((*file)->address && offset < (uintptr_t)(*file)->status.st_size) file_release(bytes);
  }
}

void files_release(Context *ctx) {
  enum { WORTH_RELEASING = 256 << 10 };
  vec_each(file, &context_job(ctx)->mapped) {
    size_t size = (size_t)(*file)->status.st_size;
    if ((*file)->address && size >= WORTH_RELEASING) file_release(span_of((*file)->address, size));
  }
}

static bool too_large(void) {
  errno = EFBIG;
  return false;
}

static bool read_all(int fd, size_t limit, Buffer *contents) {
  struct stat status;
  if (fstat(fd, &status) != 0) return false;
  if ((size_t)status.st_size > limit) return too_large();
  if (!S_ISREG(status.st_mode) && limit > STREAM_SIZE_LIMIT) limit = STREAM_SIZE_LIMIT;
  // Pipes and the files of /proc report no size, so the size only chooses the first buffer.
  for (size_t room = (size_t)status.st_size + 256;;) {
    contents->data = vec_reserve(contents->arena, contents->data, 1, contents->size,
                                 &contents->capacity, contents->size + room);
    ssize_t got =
        read(fd, contents->data + contents->size, contents->capacity - contents->size - 1);
    if (got == 0) return true;
    if (got < 0 && errno != EINTR) return false;
    if (got > 0) contents->size += (size_t)got;
    if (contents->size > limit) return too_large();
    room = 2;
  }
}

static void close_input(void *fd) { close_keeping_errno(*(int *)fd, false); }

bool file_read(Arena *arena, const char *path, Span *bytes) {
  return file_read_at_most(arena, path, SIZE_MAX, bytes);
}

bool file_read_at_most(Arena *arena, const char *path, size_t limit, Span *bytes) {
  Buffer contents = {.arena = arena};
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  arena_hold(arena, &(ArenaHold){.release = close_input, .data = &fd});
  bool ok = read_all(fd, limit, &contents);
  arena_release(arena);
  if (ok) *bytes = buffer_span(&contents);
  return ok;
}

void digest_add_file_stamp(Digest *digest, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) status = (struct stat){0};
  int64_t stamp[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  digest_add(digest, span_of(stamp, sizeof stamp));
}

static bool write_all(int fd, Span bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t wrote = write(fd, bytes.data + done, bytes.size - done);
    if (wrote < 0 && errno != EINTR) return false;
    if (wrote > 0) done += (size_t)wrote;
  }
  return true;
}

static bool write_with_flags(const char *path, int flags, const Span *pieces, size_t count) {
  int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
  size_t done = 0;
  while (fd >= 0 && done < count && write_all(fd, pieces[done])) done++;
  return fd >= 0 && close_keeping_errno(fd, done == count);
}

bool file_replace(Arena *arena, const char *path, Span bytes) {
  return file_replace_joined(arena, path, &bytes, 1);
}

bool file_replace_joined(Arena *arena, const char *path, const Span *pieces, size_t count) {
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    return write_with_flags(path, 0, pieces, count); // Renaming would replace a /dev/null
  uint64_t random = 0;
  if (getrandom(&random, sizeof random, 0) < 0) return false;
  const char *draft =
      str_format(arena, "%s/" DRAFT_PREFIX "%016" PRIx64, path_folder(arena, path), random);
  if (write_with_flags(draft, O_CREAT | O_EXCL, pieces, count) && rename(draft, path) == 0)
    return true;
  int cause = errno;
  unlink(draft);
  errno = cause;
  return false;
}

static bool cannot_write(Context *ctx, const char *path) {
  return fail(ctx, "cannot-write", "cannot write %s: %s", path, strerror(errno));
}

// If `path` is a symbolic link to a missing file, to an empty one or to standard output, the link
// is kept and its target is written, as GNU's tools do.
bool file_write(Context *ctx, const char *path, Span bytes) {
  struct stat status;
  bool goes_through =
      lstat(path, &status) == 0 && S_ISLNK(status.st_mode) &&
      (stat(path, &status) != 0 || !status.st_size || path_same_file(path, "/proc/self/fd/1"));
  return (goes_through ? write_with_flags(path, O_CREAT | O_TRUNC, &bytes, 1)
                       : file_replace(ctx->arena, path, bytes)) ||
         cannot_write(ctx, path);
}

bool folder_create(Arena *arena, const char *path, unsigned mode) {
  if (mkdir(path, mode) == 0 || errno == EEXIST) return true;
  const char *parent = path_folder(arena, path);
  if (errno != ENOENT || str_equal(parent, path) || !folder_create(arena, parent, mode))
    return false;
  return mkdir(path, mode) == 0 || errno == EEXIST;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

void folder_remove(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

static void remove_temp_dir(void *path) { folder_remove(path); }

const char *temp_path(Context *ctx, const char *name) {
  Context *job = context_job(ctx);
  if (!job->temp_dir) {
    const char *root = env_value("TMPDIR");
    root = path_absolute(ctx->arena, root && path_is_folder(root) ? root : "/tmp");
    char *folder = str_format(ctx->arena, "%s/cuweld-XXXXXX", root);
    if (!mkdtemp(folder)) {
      cannot_write(ctx, str_format(ctx->arena, "temporary files in %s", root));
      return NULL;
    }
    job->temp_dir = folder;
    context_defer(ctx, remove_temp_dir, folder);
  }
  return path_join(ctx->arena, job->temp_dir, name);
}

const char *temp_write(Context *ctx, const char *name, Span bytes) {
  const char *path = temp_path(ctx, name);
  if (!path) return NULL;
  return write_with_flags(path, O_CREAT | O_TRUNC, &bytes, 1) || cannot_write(ctx, path) ? path
                                                                                         : NULL;
}
