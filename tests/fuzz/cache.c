// Fuzzes the cache. The input is first stored as an entry's value, and then put in place of the
// entry's file.
#include "tests/support/fuzz.h"

#include "cache/cache.h"

#include <string.h>
#include <unistd.h>

enum { KEY_OFFSET = 16, HEADER_SIZE = 48 };

void fuzz_one(Context *ctx, Span input) {
  Cache cache = cache_open(ctx, true, "cache");
  Digest key = cache_key("fuzz 1");
  Reader header = reader_at(input, KEY_OFFSET);
  if (input.size >= HEADER_SIZE) read_into(&header, &key, sizeof key);
  const char *hex = digest_hex(ctx->arena, key);
  const char *path = str_format(ctx->arena, "cache/%.2s/%s", hex, hex + 2);
  Span value, entry;
  cache_put(&cache, key, input);
  require(cache_get(&cache, key, &value) && span_equal(value, input));

  // A file may count as a hit only if it is exactly what storing its value would write.
  require(unlink(path) == 0 && file_write(ctx, path, input));
  if (cache_get(&cache, key, &value)) {
    cache_put(&cache, key, value);
    require(file_read(ctx->arena, path, &entry) && span_equal(entry, input));
  }
  unlink(path);
}
