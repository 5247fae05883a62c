// The `toolkit` room finds NVIDIA's software and calls its libraries. A toolkit is one CUDA release
// in one folder, laid out as NVIDIA, Debian, conda or pip has it, and any part of it may be absent.
// Finding one runs nothing. Libraries are opened with dlopen, so cuweld builds without them and one
// binary serves every release.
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
// The same, in the pip or conda environment that holds cuweld and nowhere else.
const Toolkit *toolkit_beside_cuweld(Context *ctx, const char *tool);
// The first toolkit that has `tool`. NULL after reporting where cuweld looked.
const Toolkit *toolkit_find(Context *ctx, const char *home, const char *tool);

// The toolkit whose runtime is in this folder, or NULL.
const Toolkit *toolkit_of_libraries(Context *ctx, const char *folder);
bool toolkit_is_from_pip(const Toolkit *toolkit); // By its layout, whatever led to it
// True too if either is unknown, which is 0.
bool toolkit_has_major(const Toolkit *toolkit, unsigned major);
bool is_runtime_file(const char *path);                      // libcudart, shared or static
unsigned runtime_file_major(Context *ctx, const char *path); // 0 if nothing tells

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
