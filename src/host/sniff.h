// A quick look at a file, to tell the links that need nothing from cuweld.
#pragma once
#include "base/context.h"
#include "elf/processor.h"
#include "format/kind.h"

typedef struct Sniff {
  FileKind kind;
  Machine machine;      // For an archive, that of its first object
  bool has_cuda;        // Device code, or in a shared library cuweld's record
  bool has_modules;     // A shared library with -dc modules, whoever linked it
  bool is_offload_link; // The object in which clang-linker-wrapper hands over what it linked
} Sniff;

// `scratch` is reused between calls. False, with errno set, if the file cannot be opened.
typedef struct Buffer Buffer;
bool sniff_file(Buffer *scratch, const char *path, Sniff *sniff);
