// The linker that the compiler driver would have run if cuweld had not stood in its place.
#pragma once
#include "host/line.h"

typedef struct Linker {
  const char *path;
  Flavor flavor;
} Linker;

// `name` is what cuweld was called as (real-ld, ld, ld.gold and so on), or a linker's path.
bool linker_find(Context *ctx, const char *name, Linker *linker);
// Whether GCC was given this option. Its collect2 does not pass all of them on to the linker.
bool gcc_was_given(Arena *arena, const char *option);
