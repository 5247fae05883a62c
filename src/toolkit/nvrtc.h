// NVRTC, which compiles CUDA source in memory.
#pragma once
#include "toolkit/libraries.h"

typedef struct Compilation {
  const char *name, *text;
  Strings header_names, header_texts;
  Strings options;
  Strings expressions; // Such as "scale<float>"
  bool to_cubin;       // Else to LTO-IR

  Span code;       // Empty if NVRTC refused the source
  Strings lowered; // One for each expression
  const char *log;
  unsigned version; // NVRTC's: 131 for 13.1
} Compilation;

// False if NVRTC could not be used, which is reported. A refused source is the caller's to judge.
bool nvrtc_compile(Context *ctx, const NvLibraries *libraries, Compilation *compilation);
