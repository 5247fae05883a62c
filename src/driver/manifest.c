// An entry is a run of fields:
//
//   u32 count, and for each file: its path, the digest of its status, the digest of its contents
//   u32 count, and each name that __has_include asked about
//   the digest of the headers that could have been found in their place
//   nvcc's messages, then the object
#include "driver/manifest.h"

#include "base/file.h"
#include "base/path.h"
#include "driver/names.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

// Some file systems keep times to two seconds, so a younger file may change and keep its status.
enum { SETTLED_SECONDS = 3, FOLDER_DEPTH_LIMIT = 6 };

static const char *const variables[] = {
    "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",  "NVCC_CCBIN",      "CPATH",        "C_INCLUDE_PATH",
    "INCLUDES",           "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "CUDAFE_FLAGS", "PTXAS_FLAGS"};

// These read or write files that the manifest does not know of.
static bool has_side_effects(const char *option) {
  static const char *const marks[] = {"-keep",     "-save-temps", "-options-file", "-optf",
                                      "-time",     "-dryrun",     "coverage",      "-gsplit-dwarf",
                                      "-fprofile", "-fplugin",    "=native",       "@"};
  for (size_t i = 0; (option[0] == '-' || option[0] == '@') && i < countof(marks); i++)
    if (!str_listed(option, "-D* -U* -I*") && strstr(option, marks[i])) return true;
  return false;
}

static bool is_cacheable(const Driver *driver, const Compile *compile) {
  vec_each(option, &compile->options) {
    if (has_side_effects(*option)) return false;
  }
  return driver->cache.folder && compile->phase == PHASE_OBJECT;
}

static void add_program(Arena *arena, Digest *key, const char *name) {
  const char *path = name ? path_find_program(arena, name) : NULL;
  digest_add_text(key, path ? path : "");
  if (path) digest_add_file_stamp(key, path);
}

Digest manifest_key(const Driver *driver, const Compile *compile, const Unit *unit, Span text) {
  Arena *arena = driver->ctx->arena;
  Digest key = cache_key("nvcc object 1");
  add_program(arena, &key, driver->nvcc);
  add_program(arena, &key, compile->host);
  add_program(arena, &key, toolkit_tool(arena, driver->toolkit, "ptxas"));
  add_program(arena, &key, path_join(arena, driver->toolkit->root, "nvvm/bin/cicc"));
  for (size_t i = 0; i < countof(variables); i++)
    digest_add_text(&key, env_value(variables[i]) ? env_value(variables[i]) : "");
  digest_add_strings(&key, &compile->options);
  // A module's id comes from its source's whole path.
  digest_add_text(&key, path_absolute(arena, "."));
  digest_add_text(&key, unit->source);
  digest_add(&key, text);
  return key;
}

static Digest digest_of_status(const struct stat *status) {
  int64_t fields[] = {(int64_t)status->st_ino, status->st_size,        status->st_mtim.tv_sec,
                      status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
  return digest_of(span_of(fields, sizeof fields));
}

static void find_named(Arena *arena, const char *folder, const Map *names, unsigned depth,
                       Strings *found) {
  DIR *listing = depth < FOLDER_DEPTH_LIMIT ? opendir(folder) : NULL;
  if (!listing) return;
  for (const struct dirent *entry; (entry = readdir(listing));) {
    if (!map_has(names, entry->d_name) || str_listed(entry->d_name, ". ..")) continue;
    const char *path = path_join(arena, folder, entry->d_name);
    if (path_is_folder(path))
      find_named(arena, path, names, depth + 1, found);
    else if (map_get(names, entry->d_name))
      vec_push(arena, found, path);
  }
  closedir(listing);
}

// Each part of each path. Those that name a file map to something other than NULL.
static void add_names(Arena *arena, Map *names, const Strings *paths) {
  vec_each(path, paths) {
    Strings parts = str_split(arena, *path, "/");
    vec_each(part, &parts) map_add(arena, names, *part);
    map_put(arena, names, path_base(*path), names);
  }
}

// A new header can hide one that was read, and leave every file that was read as it was. So this
// takes all files on the user's search path that are named like one that the compile asked for.
static Digest digest_of_rivals(const Driver *driver, const Compile *compile, const Strings *files,
                               const Strings *probed) {
  Arena *arena = driver->ctx->arena;
  Map names = {0};
  add_names(arena, &names, files);
  add_names(arena, &names, probed);
  Strings folders = str_split(arena, env_value("CPATH"), ":"), found = {0};
  Strings more = str_split(arena, env_value("CPLUS_INCLUDE_PATH"), ":");
  strings_extend(arena, &folders, &more);
  strings_extend(arena, &folders, &compile->include_folders);
  vec_each(file, files) {
    if (!is_system_header(driver, *file))
      strings_add_once(arena, &folders, path_folder(arena, *file));
  }
  vec_each(folder, &folders) find_named(arena, *folder, &names, 0, &found);
  strings_sort(&found);
  Digest digest = {0};
  digest_add_strings(&digest, &found);
  return digest;
}

static Digest read_digest(Reader *entry) {
  Digest digest;
  read_into(entry, &digest, sizeof digest);
  return digest;
}

static bool read_unchanged_file(Arena *arena, Reader *entry, Strings *files) {
  const char *path = read_string(entry);
  Digest then = read_digest(entry), contents = read_digest(entry);
  vec_push(arena, files, path);
  struct stat status;
  Span text;
  return stat(path, &status) == 0 &&
         (digest_equal(then, digest_of_status(&status)) ||
          (file_read(arena, path, &text) && digest_equal(contents, digest_of(text))));
}

bool manifest_load(Driver *driver, const Compile *compile, Digest key, Unit *unit) {
  Arena *arena = driver->ctx->arena;
  Span value;
  if (!is_cacheable(driver, compile) || !cache_get(&driver->cache, key, &value)) return false;
  Reader entry = reader_at(value, 0);
  Strings files = {0}, probed = {0};
  for (uint32_t left = read_u32(&entry); left; left--)
    if (!read_unchanged_file(arena, &entry, &files)) return false;
  for (uint32_t left = read_u32(&entry); left && !entry.failed; left--)
    vec_push(arena, &probed, read_string(&entry));
  if (!digest_equal(read_digest(&entry), digest_of_rivals(driver, compile, &files, &probed)))
    return false;
  unit->files = files;
  unit->messages = read_string(&entry);
  unit->result = read_bytes(&entry, reader_left(&entry));
  return !entry.failed;
}

static void find_probes(Arena *arena, const char *text, Strings *probed) {
  for (const char *at = text; (at = strstr(at, "__has_include"));) {
    at += strcspn(at, "<\"\n");
    if (*at == '<' || *at == '"')
      strings_add_once(arena, probed,
                       str_of_span(arena, span_of(at + 1, strcspn(at + 1, ">\"\n"))));
  }
}

static bool tells_the_time(Span text) {
  return span_contains(text, "__TIME__") || span_contains(text, "__DATE__") ||
         span_contains(text, "__TIMESTAMP__");
}

static bool is_before(struct timespec a, struct timespec b) {
  return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

static bool add_file(const Driver *driver, Buffer *entry, const char *path, struct timespec start,
                     Strings *probed) {
  Span text;
  struct stat status;
  if (!file_read(entry->arena, path, &text) || stat(path, &status) != 0 ||
      !is_before(status.st_ctim, start))
    return false;
  if (!is_system_header(driver, path)) {
    if (tells_the_time(text)) return false;
    find_probes(entry->arena, (const char *)text.data, probed);
  }
  bool settled = status.st_ctim.tv_sec + SETTLED_SECONDS <= start.tv_sec;
  Digest digests[] = {settled ? digest_of_status(&status) : (Digest){0}, digest_of(text)};
  buffer_add_string(entry, path);
  buffer_add(entry, digests, sizeof digests);
  return true;
}

void manifest_store(Driver *driver, const Compile *compile, Digest key, const Unit *unit,
                    struct timespec start) {
  if (!is_cacheable(driver, compile) || !unit->files.count) return;
  Buffer entry = {.arena = driver->ctx->arena};
  Strings probed = {0};
  buffer_add_u32(&entry, (uint32_t)unit->files.count);
  vec_each(file, &unit->files) {
    if (add_file(driver, &entry, *file, start, &probed)) continue;
    trace(driver->ctx, "%s is not cached: %s has just changed, or names the time", unit->source,
          *file);
    return;
  }
  buffer_add_u32(&entry, (uint32_t)probed.count);
  vec_each(name, &probed) buffer_add_string(&entry, *name);
  Digest rivals = digest_of_rivals(driver, compile, &unit->files, &probed);
  buffer_add(&entry, &rivals, sizeof rivals);
  buffer_add_string(&entry, unit->messages);
  buffer_add_span(&entry, unit->result);
  cache_put(&driver->cache, key, buffer_span(&entry));
}
