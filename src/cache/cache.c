// An entry is the file XX/REST, from its key in hexadecimal: a header, then the value.
#include "cache/cache.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <string.h>

enum { ENTRY_VERSION = 1 };

typedef struct EntryHeader {
  char magic[12];
  uint32_t version;
  Digest key, checksum;
} EntryHeader;

static const char *default_folder(Arena *arena) {
  const char *own = env_value("CUWELD_CACHE_DIR"), *xdg = env_value("XDG_CACHE_HOME");
  const char *home = env_value("HOME");
  if (own) return own;
  if (xdg && xdg[0] == '/') return path_join(arena, xdg, "cuweld");
  return home ? path_join(arena, home, ".cache/cuweld") : NULL;
}

Cache cache_open(Context *ctx, bool enabled, const char *folder) {
  if (!enabled) return (Cache){ctx, NULL};
  return (Cache){ctx, folder ? folder : default_folder(ctx->arena)};
}

Digest cache_key(const char *purpose) { return digest_of(span_of_text(purpose)); }

static const char *entry_path(const Cache *cache, Digest key) {
  const char *hex = digest_hex(cache->ctx->arena, key);
  return str_format(cache->ctx->arena, "%s/%.2s/%s", cache->folder, hex, hex + 2);
}

static EntryHeader header_of(Digest key, Span value) {
  return (EntryHeader){"cuweld cache", ENTRY_VERSION, key, digest_of(value)};
}

bool cache_get(Cache *cache, Digest key, Span *value) {
  Span entry;
  if (!cache->folder || !file_read(cache->ctx->arena, entry_path(cache, key), &entry)) return false;
  Reader reader = reader_at(entry, 0);
  Span stored = read_bytes(&reader, sizeof(EntryHeader));
  *value = read_bytes(&reader, reader_left(&reader));
  EntryHeader expected = header_of(key, *value);
  return span_equal(stored, span_of(&expected, sizeof expected));
}

void cache_put(Cache *cache, Digest key, Span value) {
  if (!cache->folder) return;
  Arena *arena = cache->ctx->arena;
  EntryHeader header = header_of(key, value);
  Buffer entry = {.arena = arena};
  buffer_add(&entry, &header, sizeof header);
  buffer_add_span(&entry, value);
  const char *path = entry_path(cache, key);
  if (!folder_create(arena, cache->folder, 0700) ||
      !folder_create(arena, path_folder(arena, path), 0777) ||
      !file_replace(arena, path, buffer_span(&entry)))
    trace(cache->ctx, "cannot write to the cache in %s: %s", cache->folder, strerror(errno));
}
