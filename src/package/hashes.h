// Cryptographic hashes, under the names that Python's hashlib gives them.
#pragma once
#include "base/context.h"

// Empty if cuweld does not know the algorithm.
Span hash_of(Context *ctx, const char *algorithm, Span bytes);
