// A quick look at a file, to tell the links that need nothing from cuweld.
#pragma once
#include "base/context.h"
#include "format/kind.h"

typedef struct Sniff {
  FileKind kind;
  bool foreign;  // For another processor, so a search for a library passes over it
  bool has_cuda; // Device code, or in a shared library cuweld's record
} Sniff;

// `scratch` is reused between calls. False, with errno set, if the file cannot be opened.
typedef struct Buffer Buffer;
bool sniff_file(Buffer *scratch, const char *path, Sniff *sniff);
