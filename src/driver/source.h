// What is to be compiled, and how.
#pragma once
#include "driver/depfile.h"

typedef enum Phase { PHASE_OBJECT, PHASE_PREPROCESS, PHASE_DEPENDENCIES } Phase;

typedef struct SourceFile {
  const char *path; // "-" is standard input
  size_t place;     // The caller's: where on its line the object goes

  Span result;          // The object, or the preprocessed text
  const char *messages; // nvcc's warnings
  Strings files;        // The source, then every header that it read
} SourceFile;

typedef struct Compile {
  Phase phase;
  Strings options;  // nvcc's own, with no phase, output or dependency option
  const char *host; // The host compiler
  DepfileOptions depfile;
  VEC(SourceFile) sources;
} Compile;
