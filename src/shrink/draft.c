// Drafts. A draft is a file that is being written under a temporary name, beside the output that it
// is to become. It is renamed only once it is whole, so a failure or a kill never leaves half a
// file.
#include "shrink/private.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"

bool write_at(int fd, Span bytes, uint64_t offset) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t wrote = pwrite(fd, bytes.data + done, bytes.size - done, (off_t)(offset + done));
    if (wrote < 0 && errno != EINTR) return false;
    if (wrote > 0) done += (size_t)wrote;
  }
  return true;
}

bool draft_failed(Context *ctx, const DraftFile *draft) {
  return fail(ctx, "cannot-write", "cannot write %s: %s", draft->name, strerror(errno));
}

static void discard(void *data) {
  const DraftFile *draft = data;
  if (draft->fd >= 0) close(draft->fd);
  if (draft->path) unlink(draft->path);
}

DraftFile *draft_open(Context *ctx, const char *output) {
  const char *beside = output ? output : temp_path(ctx, "draft");
  if (!beside) return NULL;
  char *path =
      str_format(ctx->arena, "%s/" SHRINK_DRAFT_PREFIX "XXXXXX", path_folder(ctx->arena, beside));
  DraftFile *draft = arena_copy(ctx->arena, &(DraftFile){NULL, beside, -1}, sizeof *draft);
  context_defer(ctx, discard, draft);
  if ((draft->fd = mkostemp(path, O_CLOEXEC)) < 0) return draft_failed(ctx, draft), NULL;
  draft->path = path;
  return draft;
}

DraftFile *draft_link(Context *ctx, const char *file, const char *output) {
  DraftFile *draft = draft_open(ctx, output);
  if (!draft) return NULL;
  discard(draft);
  draft->fd = -1;
  return link(file, draft->path) == 0 || draft_failed(ctx, draft) ? draft : NULL;
}

static bool copy_attribute(const char *from, int to, const char *name, char *room) {
  ssize_t size = getxattr(from, name, room, XATTR_SIZE_MAX);
  return size >= 0 && fsetxattr(to, name, room, (size_t)size, 0) == 0;
}

// Copies a file's extended attributes. The access control list comes last, since it may forbid
// writing the others. A list that the draft inherited from its folder is removed first.
static bool copy_attributes(Arena *arena, const char *from, int to) {
  char *names = arena_alloc(arena, XATTR_LIST_MAX, 1),
       *room = arena_alloc(arena, XATTR_SIZE_MAX, 1);
  ssize_t size = listxattr(from, names, XATTR_LIST_MAX);
  bool has_list = false;
  if (size < 0) return errno == ENOTSUP;
  fremovexattr(to, ACCESS_LIST);
  for (const char *name = names; name < names + size; name += strlen(name) + 1) {
    if (str_equal(name, ACCESS_LIST))
      has_list = true;
    else if (!copy_attribute(from, to, name, room))
      return false;
  }
  return !has_list || copy_attribute(from, to, ACCESS_LIST, room);
}

// The owner is set first, because a change of owner clears a file's capabilities. If the draft does
// not get the old file's owner, it does not get the set-user and set-group bits either.
bool draft_finish(Context *ctx, DraftFile *draft, const char *model, bool replaces) {
  struct stat old;
  if (stat(model, &old) != 0) return draft_failed(ctx, draft);
  bool keeps_owner = replaces && fchown(draft->fd, old.st_uid, old.st_gid) == 0;
  if (replaces && !copy_attributes(ctx->arena, model, draft->fd))
    return fail(ctx, "cannot-write", "cannot keep the extended attributes of %s: %s", model,
                strerror(errno));
  if (fchmod(draft->fd, old.st_mode & (keeps_owner ? ALLPERMS : ACCESSPERMS)) != 0)
    return draft_failed(ctx, draft);
  int status = close(draft->fd);
  draft->fd = -1;
  return status == 0 || draft_failed(ctx, draft);
}

bool draft_rename(Context *ctx, DraftFile *draft, const char *output) {
  if (rename(draft->path, output) != 0) return draft_failed(ctx, draft);
  draft->path = NULL;
  return true;
}
