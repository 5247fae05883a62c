#include "jit/headers.h"

#include "base/file.h"
#include "base/path.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Scan {
  Arena *arena;
  Strings folders; // From -I
  Map seen;
  Strings paths;
  bool open_ended;
} Scan;

static bool is_toolkits(const Strings *toolkit_folders, const char *path) {
  vec_each(folder, toolkit_folders) {
    const char *rest = str_after(path, *folder);
    if (rest && *rest == '/') return true;
  }
  return false;
}

// Adds the path and, if a file is there, its stamp or its contents. Returns whether one is.
static bool add_stamp(Digest *digest, const char *path, struct stat *status) {
  digest_add_text(digest, path);
  if (stat(path, status) != 0 || !S_ISREG(status->st_mode)) return false;
  int64_t stamp[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
  digest_add(digest, span_of(stamp, sizeof stamp));
  return true;
}

static bool add_contents(Arena *arena, Digest *digest, const char *path, Span *text) {
  digest_add_text(digest, path);
  if (!path_is_file(path) || !file_read(arena, path, text)) return false;
  digest_add(digest, *text);
  return true;
}

Digest headers_digest(Context *ctx, const Strings *paths, const Strings *toolkit_folders) {
  Digest digest = {0};
  vec_each(path, paths) {
    if (is_toolkits(toolkit_folders, *path))
      add_stamp(&digest, *path, &(struct stat){0});
    else
      add_contents(ctx->arena, &digest, *path, &(Span){0});
  }
  return digest;
}

// Headers that include each other as "../a/b.h" would otherwise have ever longer paths.
static const char *identity(Arena *arena, const char *path) {
  const char *folder = strstr(path, "./") ? path_real(arena, path_folder(arena, path)) : NULL;
  return folder ? path_join(arena, folder, path_base(path)) : path;
}

static void add_path(Scan *scan, const char *folder, const char *name) {
  const char *path = path_join(scan->arena, folder, name);
  if (map_add(scan->arena, &scan->seen, str_format(scan->arena, "path %s", path)))
    vec_push(scan->arena, &scan->paths, path);
}

static void add_include(Scan *scan, const char *own_folder, const char *name) {
  if (own_folder) add_path(scan, own_folder, name);
  if (!map_add(scan->arena, &scan->seen, str_format(scan->arena, "name %s", name))) return;
  vec_each(folder, &scan->folders) add_path(scan, *folder, name);
}

static const char *skip_blank(const char *at) {
  for (;;) {
    at += strspn(at, " \t\f\v");
    const char *end = str_starts(at, "/*") ? strstr(at + 2, "*/") : NULL;
    if (!end) return at;
    at = end + 2;
  }
}

// Whether the word "include" at `at` can be a directive's, or part of __has_include(...).
static bool is_live(const char *text, const char *at, bool called) {
  if (at - text >= 6 && str_starts(at - 6, "__has_")) return called;
  while (at > text && strchr(" \t\f\v", at[-1])) at--;
  if (at > text && at[-1] == '#') return true;
  return at - text >= 2 && (str_starts(at - 2, "%:") || str_starts(at - 2, "*/"));
}

// Returns false if a macro gives the name.
static bool scan_include(Scan *scan, const char *folder, const char *text, const char *word) {
  const char *at = word + strlen("include");
  if (str_starts(at, "_next")) at += strlen("_next");
  if (isalnum((unsigned char)*at) || *at == '_') return true;
  at = skip_blank(at);
  bool called = *at == '(';
  if (called) at = skip_blank(at + 1);
  if (!is_live(text, word, called)) return true;
  if (*at != '"' && *at != '<') return false;
  size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : ">\n");
  add_include(scan, *at == '"' ? folder : NULL, str_of_span(scan->arena, span_of(at + 1, length)));
  return true;
}

// Joins the lines that end in a backslash, in place, and blanks any NUL.
static const char *spliced(char *text, size_t size) {
  for (char *nul = text; (nul = memchr(nul, 0, size - (size_t)(nul - text)));) *nul = ' ';
  char *out = text;
  for (const char *at = text, *slash = NULL;; at = slash) {
    slash = strchrnul(at, '\\');
    if (out != at) memmove(out, at, (size_t)(slash - at));
    out += slash - at;
    if (!*slash) break;
    size_t end = str_starts(slash, "\\\n") ? 2 : str_starts(slash, "\\\r\n") ? 3 : 0;
    if (!end) *out++ = '\\';
    slash += end ? end : 1;
  }
  *out = 0;
  return text;
}

static bool tells_time(const char *text) {
  return strstr(text, "__DATE__") || strstr(text, "__TIME__") || strstr(text, "__TIMESTAMP__");
}

// `own` is a copy of the file's text, followed by a NUL, that may be changed.
static void scan_text(Scan *scan, const char *path, Span own, bool trusted) {
  const char *text = spliced((char *)own.data, own.size);
  const char *folder = strchr(path, '/') ? path_folder(scan->arena, path) : "";
  for (const char *at = text; (at = strstr(at, "include")); at++)
    if (!scan_include(scan, folder, text, at) && !trusted) scan->open_ended = true;
  if (!trusted && tells_time(text)) scan->open_ended = true;
}

static void scan_copy(Scan *scan, const char *path, const char *text) {
  scan_text(scan, path, span_of_text(str_copy(scan->arena, text)), false);
}

// NVRTC takes a value after '=', after blank space, as the next word, and for -I directly.
static const char *option_value(const Strings *options, size_t at, const char *name) {
  const char *value = str_after(skip_blank(options->items[at]), name);
  if (!value) return NULL;
  if (!*value) return at + 1 < options->count ? options->items[at + 1] : NULL;
  return skip_blank(value + (*value == '='));
}

static Strings option_values(Arena *arena, const Strings *options, const char *brief,
                             const char *full) {
  Strings values = {0};
  for (size_t at = 0; at < options->count; at++) {
    const char *value = option_value(options, at, full);
    if (!value) value = option_value(options, at, brief);
    if (value) vec_push(arena, &values, value);
  }
  return values;
}

// Precompiled headers and timing reports are files of NVRTC's own, and -Xcudafe can name anything.
static bool has_other_effects(const char *option) {
  static const char *const starts[] = {"pch",     "create-pch",         "use-pch",      "time",
                                       "Xcudafe", "fdevice-time-trace", "options-file", "optf"};
  for (size_t i = 0; i < countof(starts) && option[0] == '-'; i++)
    if (str_starts(option + strspn(option, "-"), starts[i])) return true;
  return tells_time(option) || strstr(option, "__has_include");
}

static void scan_memory(Scan *scan, const Compilation *job) {
  scan->folders = option_values(scan->arena, &job->options, "-I", "--include-path");
  Strings first = option_values(scan->arena, &job->options, "-include", "--pre-include");
  vec_each(name, &first) {
    add_include(scan, "", *name);
    add_include(scan, path_folder(scan->arena, job->name), *name);
  }
  vec_each(option, &job->options) scan->open_ended |= has_other_effects(*option);
  scan_copy(scan, job->name, job->text);
  vec_each(name, &job->header_names) scan_copy(scan, *name, job->header_texts.items[name_at]);
}

static void scan_own_file(Scan *scan, Digest *digest, const char *path) {
  Arena *arena = scan->arena;
  Span text;
  if (add_contents(arena, digest, path, &text) &&
      map_add(arena, &scan->seen, str_format(arena, "file %s", identity(arena, path))))
    scan_text(scan, path, text, false);
}

static void free_scratch(void *arena) { arena_free(arena); }

// These come to megabytes, so none is kept, and one that the toolkit has under two names is read
// once.
static void scan_toolkit_file(Scan *scan, Digest *digest, const char *path) {
  struct stat status;
  if (!add_stamp(digest, path, &status) ||
      !map_add(scan->arena, &scan->seen,
               str_format(scan->arena, "inode %ju %ju", (uintmax_t)status.st_dev,
                          (uintmax_t)status.st_ino)))
    return;
  Arena scratch = {.on_exhausted = scan->arena->on_exhausted};
  Span text;
  bool readable = file_read(&scratch, path, &text);
  arena_hold(scan->arena, &(ArenaHold){.release = free_scratch, .data = &scratch});
  if (readable) scan_text(scan, path, text, true);
  arena_release(scan->arena);
}

bool headers_scan(Context *ctx, const Compilation *compilation, const Strings *toolkit_folders,
                  Headers *headers) {
  Scan scan = {.arena = ctx->arena};
  scan_memory(&scan, compilation);
  *headers = (Headers){0};
  for (size_t i = 0; i < scan.paths.count && !scan.open_ended; i++) {
    const char *path = scan.paths.items[i];
    if (is_toolkits(toolkit_folders, path))
      scan_toolkit_file(&scan, &headers->digest, path);
    else
      scan_own_file(&scan, &headers->digest, path);
  }
  headers->paths = scan.paths;
  return !scan.open_ended;
}
