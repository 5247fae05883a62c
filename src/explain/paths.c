// Shortens the paths in a report. Build systems name each file by a long path, which the report
// would otherwise repeat on every line.
#include "explain/explain.h"

#include <string.h>

enum { SHORTEST_FOLDER = 16 }; // A shorter folder is easier to read in place than to look up

// A folder that may be left out of paths, and be listed at the end instead.
typedef struct PathFolder {
  const char *path; // With its last slash
  size_t mentions;  // How often the text names a file in it
  Strings files;    // The short names to list under it
} PathFolder;

typedef struct ShortPath {
  const char *name; // What is left of the path without its folder
  PathFolder *folder;
  bool listed; // It is among its folder's `files` already
} ShortPath;

typedef struct Shortener {
  Arena *arena;
  Map paths;      // The ShortPath of each path that can be shortened
  size_t longest; // The length of the longest of those paths
  VEC(PathFolder *) folders;
} Shortener;

// Maps every ending of every path to the one path that has it, or to "" if several do. An ending is
// the whole path, or what follows one of its slashes.
static Map find_endings(Arena *arena, const Strings *paths) {
  Map endings = {0};
  vec_each(path, paths) {
    for (const char *at = *path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
      void **owner = map_slot(arena, &endings, at);
      *owner = (void *)(*owner && !str_equal(*owner, *path) ? "" : *path);
    }
  }
  return endings;
}

// Returns the shortest ending of `path` that no other path has.
static const char *own_ending(const Map *endings, const char *path) {
  for (const char *at = path + strlen(path); at > path; at--)
    if (at[-1] == '/' && str_equal(map_get(endings, at), path)) return at;
  return path;
}

static void add_paths(Shortener *shortener, const Strings *paths) {
  Arena *arena = shortener->arena;
  Map endings = find_endings(arena, paths), folders = {0};
  vec_each(path, paths) {
    const char *name = own_ending(&endings, *path);
    if (name - *path < SHORTEST_FOLDER) continue;
    const char *key = str_of_span(arena, span_of(*path, (size_t)(name - *path)));
    PathFolder *folder = map_get(&folders, key);
    if (!folder) {
      map_put(arena, &folders, key, folder = arena_new(arena, PathFolder));
      folder->path = key;
      vec_push(arena, &shortener->folders, folder);
    }
    map_put(arena, &shortener->paths, *path,
            arena_copy(arena, &(ShortPath){name, .folder = folder}, sizeof(ShortPath)));
    if (strlen(*path) > shortener->longest) shortener->longest = strlen(*path);
  }
}

// Returns the longest of the paths that stands at `at` as a word of its own, or NULL. A path may
// hold spaces.
static ShortPath *path_at(const Shortener *shortener, char *at) {
  ShortPath *found = NULL;
  for (size_t length = 1; length <= shortener->longest && at[length - 1]; length++) {
    char next = at[length];
    if (!strchr(" \n(),:;", next)) continue;
    at[length] = '\0';
    ShortPath *path = map_get(&shortener->paths, at);
    at[length] = next;
    if (path) found = path;
  }
  return found;
}

// Copies `text` to `out`, and shortens each path whose folder is mentioned more than once. If `out`
// is NULL, it only counts the mentions, which must be done first.
static void scan(const Shortener *shortener, char *text, Buffer *out) {
  for (char *at = text; *at;) {
    ShortPath *path = at == text || strchr(" \n(", at[-1]) ? path_at(shortener, at) : NULL;
    size_t length = path ? strlen(path->folder->path) + strlen(path->name) : 1;
    if (!out) {
      if (path) path->folder->mentions++;
    } else if (path && path->folder->mentions > 1) {
      buffer_add_text(out, path->name);
      if (!path->listed) vec_push(out->arena, &path->folder->files, path->name);
      path->listed = true;
    } else {
      buffer_add(out, at, length);
    }
    at += length;
  }
}

const char *paths_shorten(Arena *arena, const char *text, const Strings *paths) {
  Shortener shortener = {.arena = arena};
  Strings printed = {0};
  vec_each(path, paths) vec_push(arena, &printed, str_printable(arena, *path));
  add_paths(&shortener, &printed);
  Buffer out = {.arena = arena};
  char *copy = str_copy(arena, text);
  scan(&shortener, copy, NULL);
  scan(&shortener, copy, &out);
  const char *title = "\nFolders:\n";
  vec_each(folder, &shortener.folders) {
    if (!(*folder)->files.count) continue;
    buffer_format(&out, "%s  %s\n", title, (*folder)->path);
    vec_each(file, &(*folder)->files) buffer_format(&out, "    %s\n", *file);
    title = "";
  }
  return buffer_text(&out);
}
