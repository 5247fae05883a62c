// Running nvcc on sources, side by side and through the cache.
#pragma once
#include "driver/depfile.h"

typedef enum Phase { PHASE_OBJECT, PHASE_PREPROCESS, PHASE_DEPENDENCIES } Phase;

typedef struct Unit {
  const char *source; // "-" is standard input
  size_t place;       // The caller's: where on its line the object goes

  Span result;          // The object, or the preprocessed text
  const char *messages; // nvcc's warnings
  Strings files;        // The source, then every header that it read
} Unit;

typedef struct Compile {
  Phase phase;
  Strings options;         // nvcc's own, with no phase, output or dependency option
  Strings include_folders; // The user's, where a new header could hide one that was read
  const char *host;        // The host compiler
  DepfileOptions depfile;
  VEC(Unit) units;
} Compile;

// Fills in each unit. Every source is tried, so that one run shows all the errors.
bool compile_units(Driver *driver, Compile *compile);
// Writes a unit's result to `path`, and its dependency file if one is wanted.
bool unit_save(Driver *driver, const Compile *compile, const Unit *unit, const char *path);
bool unit_save_depfile(Driver *driver, const Compile *compile, const Unit *unit,
                       const char *target);
// Puts each unit's object in a temporary file, and that file's name at its place in `line`.
bool units_place(Driver *driver, const Compile *compile, Strings *line);
