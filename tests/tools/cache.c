// cache STEP...: "put NAME SIZE" stores that many bytes, and "get NAME" prints NAME on a hit.
#include "cache/cache.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  Context *ctx = context_create();
  Cache cache = cache_open(ctx, true, NULL);
  for (int at = 1; at + 1 < argc; at += 2) {
    Digest key = cache_key(argv[at + 1]);
    Span value;
    if (str_equal(argv[at], "get")) {
      if (cache_get(&cache, key, &value)) puts(argv[at + 1]);
    } else if (at + 2 < argc) {
      size_t size = strtoul(argv[++at + 1], NULL, 10);
      cache_put(&cache, key, span_of(arena_alloc(ctx->arena, size, 1), size));
    }
  }
  context_free(ctx);
  return EXIT_SUCCESS;
}
