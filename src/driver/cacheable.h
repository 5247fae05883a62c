// A compile is cached only if all that it can read is known: from its options, its variables and
// its programs. What is on none of the lists here is compiled every time.
#pragma once
#include "driver/source.h"

typedef struct KnownCompile {
  const char *obstacle; // Why it cannot be cached, or NULL
  Digest key;           // Of its programs, variables, options and folder
  Strings folders;      // The user's, where headers are looked for
  Strings first;        // From -include
} KnownCompile;

KnownCompile compile_known(const Driver *driver, const Compile *compile);
