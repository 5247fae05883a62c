// Finding a CUDA toolkit, in NVIDIA's, Debian's, conda's or pip's layout. Nothing is run.
#pragma once
#include "base/context.h"

typedef struct Toolkit {
  const char *root;
  const char *origin; // What led to it, such as "CUDA_HOME"
  Strings tool_folders, library_folders, include_folders;
  unsigned version; // 131 for CUDA 13.1, or 0 if its headers are not installed
} Toolkit;

// Visits the places where a toolkit may be, best first, until `accept` is true. `home` is the value
// of --cuda-home, which is then the only place, or NULL. `looked` gets each place that was tried.
const Toolkit *toolkit_search(Context *ctx, const char *home,
                              bool (*accept)(Context *, const Toolkit *, void *), void *data,
                              Strings *looked);
// The first toolkit that has `tool` and is at least of `version`, or NULL. Reports nothing.
const Toolkit *toolkit_try(Context *ctx, const char *home, const char *tool, unsigned version);
// The first toolkit that has `tool`. NULL after reporting where cuweld looked.
const Toolkit *toolkit_find(Context *ctx, const char *home, const char *tool);

// Each of these gives a path or NULL, and reports nothing.
const char *toolkit_tool(Arena *arena, const Toolkit *toolkit, const char *name);
// A file such as "libcudart_static.a". For "libcudart.so" it may give "libcudart.so.13", since
// pip's packages hold no name without a version.
const char *toolkit_library(Arena *arena, const Toolkit *toolkit, const char *file);
const char *toolkit_header(Arena *arena, const Toolkit *toolkit, const char *file);
// toolkit_tool, with an error that says how to get a missing one.
const char *toolkit_require_tool(Context *ctx, const Toolkit *toolkit, const char *name);

const char *toolkit_version_text(Arena *arena, unsigned version); // "13.1"
// The number of the oldest architecture that it compiles and links for, or 0 if any may be tried.
unsigned toolkit_oldest_arch(const Toolkit *toolkit);
