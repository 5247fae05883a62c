// A program may find its libraries and its data by their places relative to its own file. So a
// trial's copy lies in a temporary tree that mirrors the folders above the original, with symbolic
// links to all else in them.
#include "tune/private.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

// Makes `mirror` a real folder with a link to each entry of `folder`, unless it is a real folder
// already.
static bool mirror_folder(Arena *arena, const char *folder, const char *mirror) {
  struct stat status;
  if (lstat(mirror, &status) == 0 && S_ISDIR(status.st_mode)) return true;
  unlink(mirror);
  if (mkdir(mirror, 0700) != 0) return false;
  DIR *entries = opendir(folder);
  for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));)
    (void)!symlink(path_join(arena, folder, entry->d_name),
                   path_join(arena, mirror, entry->d_name));
  if (entries) closedir(entries);
  return true;
}

// Returns the path in the mirror tree at which a copy of `original` can be written, after removing
// the link that was there. `original` is an absolute path with no link in it. Returns NULL after
// reporting an error.
const char *mirror_place(Context *ctx, const char *original) {
  Arena *arena = ctx->arena;
  const char *place = temp_path(ctx, "mirror"), *folder = "/";
  Strings names = str_split(arena, original, "/");
  if (!place) return NULL;
  vec_each(name, &names) {
    if (!mirror_folder(arena, folder, place)) {
      report(ctx, SEVERITY_ERROR, "cannot-write", "cannot write %s: %s", place, strerror(errno));
      return NULL;
    }
    folder = str_format(arena, "%s/%s", name_at ? folder : "", *name);
    place = path_join(arena, place, *name);
  }
  unlink(place);
  return place;
}

// Replaces the copy at `place` by a link to the original.
void mirror_restore(const char *place, const char *original) {
  unlink(place);
  (void)!symlink(original, place);
}
