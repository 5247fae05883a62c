#include "package/package.h"

#include <blake2.h>
#include <nettle/nettle-meta.h>

enum { CHUNK_SIZE = 4 << 20, STATE_ALIGNMENT = 64 };

// Nettle has no BLAKE2, so this macro wraps that of libb2 as one of Nettle's hashes.
#define BLAKE2_AS_NETTLE(name, digest_size)                                                        \
  static void name##_start(void *state) { name##_init(state, digest_size); }                       \
  static void name##_add(void *state, size_t size, const uint8_t *data) {                          \
    name##_update(state, data, size);                                                              \
  }                                                                                                \
  static void name##_end(void *state, size_t size, uint8_t *out) {                                 \
    name##_final(state, out, size);                                                                \
  }                                                                                                \
  static const struct nettle_hash name##_hash = {                                                  \
      #name, sizeof(name##_state), digest_size, 0, name##_start, name##_add, name##_end};

BLAKE2_AS_NETTLE(blake2b, BLAKE2B_OUTBYTES)
BLAKE2_AS_NETTLE(blake2s, BLAKE2S_OUTBYTES)

static const struct nettle_hash *find(const char *algorithm) {
  if (str_equal(algorithm, blake2b_hash.name)) return &blake2b_hash;
  return str_equal(algorithm, blake2s_hash.name) ? &blake2s_hash : nettle_lookup_hash(algorithm);
}

// Returns the hash of `bytes` by the algorithm that has this name in Python's hashlib, or an empty
// span if that is unknown.
Span hash_of(Context *ctx, const char *algorithm, Span bytes) {
  const struct nettle_hash *hash = find(algorithm);
  if (!hash) return (Span){0};
  uint8_t *state = arena_alloc(ctx->arena, hash->context_size + STATE_ALIGNMENT, 1),
          *out = arena_alloc(ctx->arena, hash->digest_size, 1);
  state += -(uintptr_t)state % STATE_ALIGNMENT;
  hash->init(state);
  for (size_t at = 0; at < bytes.size; at += CHUNK_SIZE) {
    size_t left = bytes.size - at;
    Span chunk = span_of(bytes.data + at, left < CHUNK_SIZE ? left : CHUNK_SIZE);
    hash->update(state, chunk.size, chunk.data);
    file_release_if_mapped(ctx, chunk);
  }
  hash->digest(state, hash->digest_size, out);
  return span_of(out, hash->digest_size);
}
