// An entry is a run of fields. A list is a u32 count and its strings.
//
//   u32 count, and for each file that was read: its path, the digests of its status and its
//   contents the lists of a Search the digest of what that search finds nvcc's messages, then the
//   object
#include "driver/manifest.h"

#include "base/file.h"
#include "base/path.h"
#include "cache/includes.h"
#include "driver/machine.h"

#include <dirent.h>
#include <string.h>

// Every place where the compile may have looked for a header: each name in each folder, and more.
typedef struct Search {
  Strings folders, names, places;
} Search;

Digest manifest_key(const KnownCompile *known, const SourceFile *source, Span text) {
  Digest key = known->key;
  digest_add_text(&key, source->path);
  digest_add(&key, text);
  return key;
}

static const char *identity(Arena *arena, const struct stat *status) {
  return str_format(arena, "%jx %jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

// `read` maps the identity of each file that was read to its path. A symbolic link may now lead to
// another file, though each that was read is as it was.
static void look_at(Arena *arena, const char *place, const Map *read, Digest *found) {
  struct stat status;
  if (stat(place, &status) != 0 || S_ISDIR(status.st_mode)) return;
  const char *file = map_get(read, identity(arena, &status));
  digest_add_text(found, place);
  digest_add_text(found, file ? file : "");
}

// Most places are empty, which one listing of their folder shows.
static Digest run_search(Arena *arena, const Search *search, const Map *read) {
  Digest found = {0};
  Strings firsts = {0};
  vec_each(name, &search->names)
    vec_push(arena, &firsts, str_of_span(arena, span_of(*name, strcspn(*name, "/"))));
  vec_each(folder, &search->folders) {
    Map entries = {0};
    DIR *listing = opendir(*folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
      map_add(arena, &entries, str_copy(arena, entry->d_name));
    if (listing) closedir(listing);
    for (size_t i = 0; (listing || path_is_folder(*folder)) && i < firsts.count; i++)
      if (!listing || map_has(&entries, firsts.items[i]))
        look_at(arena, path_join(arena, *folder, search->names.items[i]), read, &found);
  }
  vec_each(place, &search->places) look_at(arena, *place, read, &found);
  return found;
}

static Digest read_digest(Reader *entry) {
  Digest digest;
  read_into(entry, &digest, sizeof digest);
  return digest;
}

static Strings read_list(Arena *arena, Reader *entry) {
  Strings list = {0};
  for (uint32_t left = read_u32(entry); left && !entry->failed; left--)
    vec_push(arena, &list, read_string(entry));
  return list;
}

static void write_list(Buffer *entry, const Strings *list) {
  buffer_add_u32(entry, (uint32_t)list->count);
  vec_each(text, list) buffer_add_string(entry, *text);
}

static bool read_unchanged_file(Arena *arena, Reader *entry, Strings *files, Map *read) {
  const char *path = read_string(entry);
  Digest then = read_digest(entry), contents = read_digest(entry);
  struct stat status;
  Span text;
  if (stat(path, &status) != 0) return false;
  vec_push(arena, files, path);
  map_put(arena, read, identity(arena, &status), (void *)path);
  return digest_equal(then, digest_of_status(&status)) ||
         (file_read(arena, path, &text) && digest_equal(contents, digest_of(text)));
}

bool manifest_load(Driver *driver, Digest key, SourceFile *source) {
  Arena *arena = driver->ctx->arena;
  Span value;
  if (!cache_get(&driver->cache, key, &value)) return false;
  Reader entry = reader_at(value, 0);
  Strings files = {0};
  Map read = {0};
  for (uint32_t left = read_u32(&entry); left; left--)
    if (!read_unchanged_file(arena, &entry, &files, &read)) return false;
  Search search = {.folders = read_list(arena, &entry)};
  search.names = read_list(arena, &entry);
  search.places = read_list(arena, &entry);
  if (!digest_equal(read_digest(&entry), run_search(arena, &search, &read))) return false;
  source->files = files;
  source->messages = read_string(&entry);
  source->result = read_bytes(&entry, reader_left(&entry));
  return !entry.failed;
}

typedef struct Survey {
  Arena *arena;
  Search search;
  Map seen, read;
  Strings real_folders; // Of the search's, where they exist
  size_t trusted;       // How many of those, at the start, are the toolkit's and the compiler's
  Buffer entry;
} Survey;

static void add_name(Survey *survey, const char *own_folder, const char *name) {
  Arena *arena = survey->arena;
  const char *place =
      own_folder || name[0] == '/' ? path_join(arena, own_folder ? own_folder : "", name) : NULL;
  if (place && map_add(arena, &survey->seen, str_format(arena, "place %s", place)))
    vec_push(arena, &survey->search.places, place);
  if (name[0] != '/' && map_add(arena, &survey->seen, name))
    vec_push(arena, &survey->search.names, name);
}

static void add_folders(Survey *survey, const Strings *folders) {
  vec_each(folder, folders) {
    const char *real = path_real(survey->arena, *folder);
    strings_add_once(survey->arena, &survey->search.folders, *folder);
    if (real)
      vec_push(survey->arena, &survey->real_folders, str_format(survey->arena, "%s/", real));
  }
}

// The toolkit's and the compiler's own headers do name others by macros. So each file counts as
// asked for by its path from any folder of the search. Gives why the compile cannot be kept, or
// NULL.
static const char *add_file(Survey *survey, const char *path, struct timespec start) {
  Arena *arena = survey->arena;
  Span text;
  struct stat status;
  const char *real = path_real(arena, path);
  if (!real || !file_read(arena, path, &text) || stat(path, &status) != 0) return "cannot be read";
  if (status.st_ctim.tv_sec != start.tv_sec ? status.st_ctim.tv_sec > start.tv_sec
                                            : status.st_ctim.tv_nsec >= start.tv_nsec)
    return "has just changed";
  Digest digests[] = {file_is_settled(&status) ? digest_of_status(&status) : (Digest){0},
                      digest_of(text)};
  buffer_add_string(&survey->entry, path);
  buffer_add(&survey->entry, digests, sizeof digests);
  map_put(arena, &survey->read, identity(arena, &status), (void *)path);
  bool is_trusted = false;
  vec_each(folder, &survey->real_folders) {
    const char *name = str_after(real, *folder);
    if (name) add_name(survey, NULL, name);
    is_trusted |= name && folder_at < survey->trusted;
  }
  Includes includes = includes_scan(arena, text);
  vec_each(include, &includes.list)
    add_name(survey, include->is_quoted ? path_folder(arena, path) : NULL, include->name);
  return is_trusted ? NULL : includes.obstacle;
}

void manifest_store(Driver *driver, const Compile *compile, const KnownCompile *known, Digest key,
                    const SourceFile *source, struct timespec start) {
  Arena *arena = driver->ctx->arena;
  Survey survey = {arena, .entry = {.arena = arena}};
  Strings system = system_include_folders(driver, compile->host);
  if (!system.count || !source->files.count) return;
  add_folders(&survey, &system);
  survey.trusted = survey.real_folders.count;
  add_folders(&survey, &known->folders);
  add_name(&survey, ".", "cuda_runtime.h"); // nvcc gives it to -include
  vec_each(name, &known->first) add_name(&survey, ".", *name);
  buffer_add_u32(&survey.entry, (uint32_t)source->files.count);
  vec_each(file, &source->files) {
    const char *obstacle = add_file(&survey, *file, start);
    if (!obstacle) continue;
    trace(driver->ctx, "%s is not cached: %s %s", source->path, *file, obstacle);
    return;
  }
  write_list(&survey.entry, &survey.search.folders);
  write_list(&survey.entry, &survey.search.names);
  write_list(&survey.entry, &survey.search.places);
  Digest found = run_search(arena, &survey.search, &survey.read);
  buffer_add(&survey.entry, &found, sizeof found);
  buffer_add_string(&survey.entry, source->messages);
  buffer_add_span(&survey.entry, source->result);
  cache_put(&driver->cache, key, buffer_span(&survey.entry));
}
