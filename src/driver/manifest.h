// The compile cache. An entry holds an object, with a manifest of the headers that it came from.
#pragma once
#include "driver/cacheable.h"

#include <time.h>

// All that decides an object, but for its headers. `text` is the source's.
Digest manifest_key(const KnownCompile *known, const SourceFile *source, Span text);
// Fills in the source if the cache has it and its headers are as they were.
bool manifest_load(Driver *driver, Digest key, SourceFile *source);
// `start` is when the compile began. A source whose files have changed since then is not kept.
void manifest_store(Driver *driver, const Compile *compile, const KnownCompile *known, Digest key,
                    const SourceFile *source, struct timespec start);
