// What is to be compiled, and how.
#pragma once
#include "driver/depfile.h"

typedef enum Phase { PHASE_OBJECT, PHASE_PREPROCESS, PHASE_DEPENDENCIES } Phase;

typedef struct SourceFile {
  const char *path;      // "-" is standard input
  size_t place;          // The caller's: where on its line the object goes
  const char *output;    // Where its result goes. NULL if only a link reads it, or nothing
  const char *side_stem; // Then, how the names of side files such as .gcno start. Or NULL

  bool is_written; // By nvcc, to `output`
  Span result;     // Else the object, or the preprocessed text
  Strings files;   // If they were asked for: the source, then every header that it read
} SourceFile;

typedef struct Compile {
  Phase phase;
  Strings options;   // nvcc's own, with no phase, output or dependency option
  const char *host;  // The host compiler
  const char *cache; // A ccache or sccache to put before nvcc, or NULL
  DepfileOptions depfile;
  VEC(SourceFile) sources;
} Compile;
