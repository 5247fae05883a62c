// Reads and writes the cache's entries. Each is one file, which is written under another name and
// renamed into place, and whose checksum is tested at every read.
#include "cache/private.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *default_folder(Arena *arena) {
  const char *own = env_value("CUWELD_CACHE_DIR"), *xdg = env_value("XDG_CACHE_HOME");
  const char *home = env_value("HOME");
  if (own) return own;
  if (xdg && xdg[0] == '/') return path_join(arena, xdg, "cuweld");
  return home ? path_join(arena, home, ".cache/cuweld") : NULL;
}

Cache cache_open(Context *ctx, bool enabled, const char *folder) {
  if (!enabled) return (Cache){.ctx = ctx};
  return (Cache){ctx, .folder = folder ? folder : default_folder(ctx->arena)};
}

Digest cache_key(const char *purpose) { return digest_of(span_of_text(purpose)); }

static const char *entry_path(const Cache *cache, Digest key) {
  const char *hex = digest_hex(cache->ctx->arena, key);
  return str_format(cache->ctx->arena, "%s/%.2s/%s", cache->folder, hex, hex + 2);
}

static EntryHeader header_of(Digest key, const Span *pieces, size_t count) {
  return (EntryHeader){ENTRY_MAGIC, ENTRY_VERSION, key, digest_of_joined(pieces, count)};
}

static bool read_entry(Arena *arena, const char *path, Digest key, Span *value) {
  Span entry;
  if (!path_is_file(path) || !file_read_at_most(arena, path, LARGEST_ENTRY, &entry)) return false;
  Reader reader = reader_at(entry, 0);
  Span stored = read_bytes(&reader, sizeof(EntryHeader));
  *value = read_bytes(&reader, reader_left(&reader));
  EntryHeader expected = header_of(key, value, 1);
  return span_equal(stored, span_of(&expected, sizeof expected));
}

static bool find_entry(Cache *cache, Digest key, Span *value) {
  Arena *arena = cache->ctx->arena;
  const char *path = entry_path(cache, key);
  bool hit = read_entry(arena, path, key, value);
  if (hit) {
    utimensat(AT_FDCWD, path, NULL, 0); // Eviction takes the entries with the oldest times first
    map_put(arena, &cache->found, path, cache);
  }
  return hit;
}

bool cache_get(Cache *cache, Digest key, Span *value) {
  if (!cache->folder) return false;
  bool hit = find_entry(cache, key, value);
  ledger_update(cache->ctx->arena, cache->folder, &(Ledger){.hits = hit, .misses = !hit});
  return hit;
}

bool cache_get_again(Cache *cache, Digest key, Span *value) {
  if (!cache->folder || !find_entry(cache, key, value)) return false;
  // Adding UINT64_MAX takes back the miss that cache_get counted.
  ledger_update(cache->ctx->arena, cache->folder, &(Ledger){.hits = 1, .misses = UINT64_MAX});
  return true;
}

static bool write_entry(const Cache *cache, const char *path, Digest key, const Span *pieces,
                        size_t count) {
  Arena *arena = cache->ctx->arena;
  EntryHeader header = header_of(key, pieces, count);
  Span *entry = arena_array(arena, Span, count + 1);
  entry[0] = span_of(&header, sizeof header);
  memcpy(entry + 1, pieces, count * sizeof *pieces);
  const char *inner = path_folder(arena, path);
  if (!folder_create(arena, cache->folder, 0700) || !folder_create(arena, inner, 0777))
    return false;
  cache_share(cache->folder, inner);
  // Anything but a plain file is removed first, since file_replace would write into a pipe or a
  // device.
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && unlink(path) != 0) return false;
  if (!file_replace_joined(arena, path, entry, count + 1)) return false;
  cache_share(cache->folder, path);
  return true;
}

void cache_put(Cache *cache, Digest key, Span value) { cache_put_joined(cache, key, &value, 1); }

void cache_put_joined(Cache *cache, Digest key, const Span *pieces, size_t count) {
  if (!cache->folder) return;
  Context *ctx = cache->ctx;
  uint64_t limit = cache_limit(ctx, SEVERITY_WARNING), size = sizeof(EntryHeader);
  for (size_t i = 0; i < count; i++) size += pieces[i].size;
  const char *path = entry_path(cache, key);
  uint64_t stale = map_get(&cache->found, path) != NULL;
  map_put(ctx->arena, &cache->found, path, NULL);
  bool fits = size <= LARGEST_ENTRY && (!limit || size <= limit);
  if (fits && !write_entry(cache, path, key, pieces, count))
    trace(ctx, "cannot write to the cache in %s: %s", cache->folder, strerror(errno));
  else
    cache_account(ctx, cache->folder, (Ledger){-stale, stale, .written = fits ? size : 0}, limit);
}
