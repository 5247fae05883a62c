// 128-bit hashes of contents. A zeroed Digest starts a chain.
#pragma once
#include "base/str.h"

typedef struct Digest {
  uint64_t low, high;
} Digest;

Digest digest_of(Span bytes);
Digest digest_of_joined(const Span *pieces, size_t count); // As if they lay end to end
// Each piece is hashed apart, so "ab", "c" and "a", "bc" differ.
void digest_add(Digest *digest, Span bytes);
void digest_add_text(Digest *digest, const char *text);
void digest_add_strings(Digest *digest, const Strings *strings);
void digest_add_number(Digest *digest, uint64_t number);
void digest_add_digest(Digest *digest, Digest piece);
bool digest_equal(Digest a, Digest b);
char *digest_hex(Arena *arena, Digest digest);
