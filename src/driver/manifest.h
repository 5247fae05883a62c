// The compile cache. An entry holds an object, with a manifest of the headers that it came from.
#pragma once
#include "driver/compile.h"

#include <time.h>

// All that decides an object, but for its headers. `text` is the source's.
Digest manifest_key(const Driver *driver, const Compile *compile, const Unit *unit, Span text);
// Fills in the unit if the cache has it and its headers are as they were.
bool manifest_load(Driver *driver, const Compile *compile, Digest key, Unit *unit);
// `start` is when the compile began. A unit whose files have changed since then is not kept.
void manifest_store(Driver *driver, const Compile *compile, Digest key, const Unit *unit,
                    struct timespec start);
