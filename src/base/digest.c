// A Digest is a 128-bit XXH3 hash. Digests name cache entries and tell whether code has changed.
#include "base/base.h"

#include <inttypes.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

Digest digest_of(Span bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
  return (Digest){hash.low64, hash.high64};
}

Digest digest_of_joined(const Span *pieces, size_t count) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  for (size_t i = 0; i < count; i++) XXH3_128bits_update(&state, pieces[i].data, pieces[i].size);
  XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return (Digest){hash.low64, hash.high64};
}

void digest_add_digest(Digest *digest, Digest piece) {
  Digest pair[] = {*digest, piece};
  *digest = digest_of(span_of(pair, sizeof pair));
}

void digest_add(Digest *digest, Span bytes) { digest_add_digest(digest, digest_of(bytes)); }

void digest_add_text(Digest *digest, const char *text) { digest_add(digest, span_of_text(text)); }

void digest_add_number(Digest *digest, uint64_t number) {
  digest_add(digest, span_of(&number, sizeof number));
}

void digest_add_strings(Digest *digest, const Strings *strings) {
  digest_add_number(digest, strings->count);
  vec_each(text, strings) digest_add_text(digest, *text);
}

bool digest_equal(Digest a, Digest b) { return a.low == b.low && a.high == b.high; }

char *digest_hex(Arena *arena, Digest digest) {
  return str_format(arena, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
}
