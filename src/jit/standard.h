// The standard headers of C and C++, which NVRTC lacks. Their text is in standard_headers.cuh.
#pragma once
#include "toolkit/nvrtc.h"

typedef struct StandardHeader {
  const char *name, *text;
} StandardHeader;

typedef VEC(StandardHeader) StandardHeaders;

StandardHeaders standard_headers(Arena *arena);
// As nvrtc_compile. If NVRTC finds no file for a standard header, it runs again with them all, last
// on the include path. So a source that needs none sees none, and a user's own come first.
bool standard_compile(Context *ctx, const NvLibraries *libraries, Compilation *compilation);
// Gives `error` a fix if NVRTC's log tells of a missing header, or of host code.
void standard_suggest(Context *ctx, Diagnostic *error, const char *log);
