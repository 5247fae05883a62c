// Lists the files that a compile may read, so that the cache's key can cover them. NVRTC does not
// say which it read. So the source is scanned for every include, under any condition, and every
// place where each could be found is listed, whether or not a file is there: one that appears later
// may hide another.
#include "jit/private.h"

#include <string.h>
#include <sys/stat.h>

typedef struct HeaderScan {
  Arena *arena;
  Strings folders; // The folders of the -I options
  Map seen;
  Strings paths;
  StandardHeaders standard; // A header's name is cleared once its text has been scanned
  bool open_ended;          // The compile may depend on something that cannot be listed
} HeaderScan;

static bool is_toolkits(const Strings *toolkit_folders, const char *path) {
  vec_each(folder, toolkit_folders) {
    const char *rest = str_after(path, *folder);
    if (rest && *rest == '/') return true;
  }
  return false;
}

// Adds a path to the digest, with the size and time of the file that is there. Returns whether
// there is one. add_contents does likewise with the file's contents.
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

// Returns a path with "." and ".." resolved, by which a file is known to have been scanned. Headers
// that include each other as "../a/b.h" would otherwise have ever longer paths.
static const char *identity(Arena *arena, const char *path) {
  const char *folder = strstr(path, "./") ? path_real(arena, path_folder(arena, path)) : NULL;
  return folder ? path_join(arena, folder, path_base(path)) : path;
}

static void add_path(HeaderScan *scan, const char *folder, const char *name) {
  const char *path = path_join(scan->arena, folder, name);
  if (map_add(scan->arena, &scan->seen, str_format(scan->arena, "path %s", path)))
    vec_push(scan->arena, &scan->paths, path);
}

static void add_include(HeaderScan *scan, const char *own_folder, const char *name) {
  if (own_folder) add_path(scan, own_folder, name);
  if (!map_add(scan->arena, &scan->seen, str_format(scan->arena, "name %s", name))) return;
  vec_each(folder, &scan->folders) add_path(scan, *folder, name);
}

static void scan_copy(HeaderScan *scan, const char *path, const char *text);

// Scans libcuweld's own text for a standard header, if `name` is one. This is not done for the
// includes in the toolkit's headers, which name standard headers only for other compilers than
// NVRTC.
static void scan_standard(HeaderScan *scan, const char *name) {
  vec_each(header, &scan->standard) {
    if (!str_equal(header->name, name)) continue;
    header->name = NULL;
    scan_copy(scan, name, header->text);
  }
}

// Lists the places of every header that a text includes. `own` is a copy of the text that may be
// changed, followed by a NUL. A `trusted` text is one of the toolkit's headers.
static void scan_text(HeaderScan *scan, const char *path, Span own, bool trusted) {
  const char *folder = strchr(path, '/') ? path_folder(scan->arena, path) : "";
  Includes includes = includes_scan(scan->arena, own);
  vec_each(include, &includes.list) {
    add_include(scan, include->is_quoted ? folder : NULL, include->name);
    if (!trusted) scan_standard(scan, include->name);
  }
  scan->open_ended |= includes.obstacle && !trusted;
}

static void scan_copy(HeaderScan *scan, const char *path, const char *text) {
  scan_text(scan, path, span_of_text(str_copy(scan->arena, text)), false);
}

// Returns the value of the option at `*at` if that has one of `names`, and otherwise NULL. As in
// NVRTC, an option is trimmed, and its value may follow '=' or blank space, be the next word, or
// for -I follow directly. `*at` moves on if the value is the next word.
static const char *take_value(Arena *arena, const Strings *options, size_t *at, const char *names) {
  Strings spellings = str_split(arena, names, " ");
  vec_each(name, &spellings) {
    const char *value = str_after(str_trim(arena, options->items[*at]), *name);
    if (value && !*value && *at + 1 < options->count) return str_trim(arena, options->items[++*at]);
    if (value) return str_trim(arena, value + (*value == '='));
  }
  return NULL;
}

// Whether an option is known to read no file and write none. A source with any other option is
// compiled every time.
static bool is_plain_option(const char *option) {
  static const char names[] =
      "D* U* define-macro* undefine-macro* std* arch* gpu-architecture* G device-debug lineinfo "
      "generate-line-info "
      "dopt* rdc* relocatable-device-code* dc device-c dlto dlink-time-opt maxrregcount* ftz* "
      "prec-* fmad* "
      "use_fast_math extra-device-vectorization restrict default-device "
      "device-as-default-execution-space "
      "device-int128 device-float128 builtin-* w disable-warnings diag-* err-no "
      "display-error-number no-err-no "
      "no-display-error-number no-cache minimal Ofc* Ofast-compile* split-compile* jtd* "
      "jump-table-density* "
      "device-stack-protector* frandom-seed* no-source-include brief-diag* warning-as-error* "
      "Werror* W* "
      "Xptxas* ptxas-options* O* v dlcm* dscm* modify-stack-limit* gen-opt-lto";
  return (option[0] != '-' || str_listed(option + strspn(option, "-"), names)) &&
         !strstr(option, "optf") && !strstr(option, "options-file") &&
         !strcasestr(option, "has_include");
}

// Scans what a compile is given in memory: its options, its source and the link's own headers.
static void scan_memory(HeaderScan *scan, const Compilation *job) {
  Arena *arena = scan->arena;
  Strings first = {0};
  for (size_t at = 0; at < job->options.count; at++) {
    const char *folder = take_value(arena, &job->options, &at, "--include-path -I");
    const char *name =
        folder ? NULL : take_value(arena, &job->options, &at, "--pre-include -include");
    const char *option = str_trim(arena, job->options.items[at]);
    if (folder || name) vec_push(arena, folder ? &scan->folders : &first, folder ? folder : name);
    scan->open_ended |= folder || name ? strchr(option, '"') != NULL : !is_plain_option(option);
    scan_copy(scan, "", option);
  }
  vec_each(name, &first) {
    add_include(scan, "", *name);
    scan_standard(scan, *name);
    add_include(scan, path_folder(scan->arena, job->name), *name);
  }
  scan_copy(scan, job->name, job->text);
  vec_each(name, &job->header_names) scan_copy(scan, *name, job->header_texts.items[name_at]);
}

static void scan_own_file(HeaderScan *scan, Digest *digest, const char *path) {
  Arena *arena = scan->arena;
  Span text;
  if (add_contents(arena, digest, path, &text) &&
      map_add(arena, &scan->seen, str_format(arena, "file %s", identity(arena, path))))
    scan_text(scan, path, text, false);
}

static void free_scratch(void *arena) { arena_free(arena); }

// Scans one of the toolkit's headers. They come to megabytes, so no text is kept after its scan,
// and a file that the toolkit has under two names is read once.
static void scan_toolkit_file(HeaderScan *scan, Digest *digest, const char *path) {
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
                  HeaderPaths *headers) {
  HeaderScan scan = {.arena = ctx->arena, .standard = standard_headers(ctx->arena)};
  scan_memory(&scan, compilation);
  *headers = (HeaderPaths){0};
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
