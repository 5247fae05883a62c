// The linker that the compiler driver would have run if cuweld had not stood in its place.
#pragma once
#include "base/process.h"
#include "host/line.h"

typedef struct Linker {
  const char *path;
  const char *name; // Its argv[0], by which lld chooses its syntax
  Flavor flavor;    // By its name, until linker_identify has been called
} Linker;

// `name` is what cuweld was called as (real-ld, ld, ld.gold and so on), or a linker's path.
// `program` is the file that the hook found running under that name, or NULL.
bool linker_find(Context *ctx, const char *name, const char *program, Linker *linker);
// Asks a program whose name does not tell which linker it is, such as a plain `ld`.
void linker_identify(Context *ctx, Linker *linker);
// A run of it with no arguments yet, which the hook leaves alone.
Command linker_command(Arena *arena, const Linker *linker);
// Whether GCC was given this option. Its collect2 does not pass all of them on to the linker.
bool gcc_was_given(Arena *arena, const char *option);
