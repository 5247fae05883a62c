// Building and taking apart the names of files, and asking simple questions about files. Nothing
// here reports an error.
#include "base/base.h"

#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_join(Arena *arena, const char *folder, const char *name) {
  if (name[0] == '/' || !folder[0]) return name;
  Buffer path = {.arena = arena};
  buffer_add_text(&path, folder);
  if (!str_ends(folder, "/")) buffer_add_text(&path, "/");
  buffer_add_text(&path, name);
  return buffer_text(&path);
}

const char *path_base(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *path_folder(Arena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash) return ".";
  return slash == path ? "/" : str_of_span(arena, span_of(path, (size_t)(slash - path)));
}

const char *path_real(Arena *arena, const char *path) {
  char real[PATH_MAX];
  return realpath(path, real) ? str_copy(arena, real) : NULL;
}

const char *path_absolute(Arena *arena, const char *path) {
  char here[PATH_MAX];
  return path[0] != '/' && getcwd(here, sizeof here) ? path_join(arena, here, path) : path;
}

bool path_is_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_program(const char *path) { return path_is_file(path) && access(path, X_OK) == 0; }

bool path_is_binary(const char *path) {
  char magic[SELFMAG];
  int fd = path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  bool is_elf = fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
  if (fd >= 0) close(fd);
  return is_elf;
}

bool path_same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

const char *path_find_program(Arena *arena, const char *name) {
  if (strchr(name, '/')) return path_is_program(name) ? name : NULL;
  Strings folders = str_split(arena, getenv("PATH"), ":");
  vec_each(folder, &folders) {
    const char *path = path_join(arena, *folder, name);
    if (path_is_program(path)) return path;
  }
  return NULL;
}

static int compare_versions(const void *a, const void *b) {
  return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void free_matches(void *found) { globfree(found); }

Strings path_glob(Arena *arena, const char *pattern) {
  Strings paths = {0};
  glob_t found;
  if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0) return paths;
  arena_hold(arena, &(ArenaHold){.release = free_matches, .data = &found});
  for (size_t i = 0; i < found.gl_pathc; i++)
    vec_push(arena, &paths, str_copy(arena, found.gl_pathv[i]));
  arena_release(arena);
  vec_sort(&paths, compare_versions);
  return paths;
}

const char *path_glob_quote(Arena *arena, const char *path) {
  Buffer quoted = {.arena = arena};
  for (const char *at = path; *at; at++) {
    if (strchr("*?[\\", *at)) buffer_add_text(&quoted, "\\");
    buffer_add(&quoted, at, 1);
  }
  return buffer_text(&quoted);
}

const char *env_value(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}
