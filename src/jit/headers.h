// Which files a compile may read. NVRTC does not say, so the source is scanned for every include,
// under any condition, and every place where each could be found is listed, whether or not a file
// is there: one that appears later may hide another.
#pragma once
#include "base/digest.h"
#include "toolkit/nvrtc.h"

typedef struct Headers {
  Strings paths;
  Digest digest; // As headers_digest gave when they were scanned
} Headers;

// False if the result depends on more than can be listed: a macro names a header, or the time is
// used. `toolkit_folders` hold NVIDIA's headers, whose macros name only each other.
bool headers_scan(Context *ctx, const Compilation *compilation, const Strings *toolkit_folders,
                  Headers *headers);
// The state of these paths: the contents of the user's files, and the stamps of the toolkit's,
// which are many.
Digest headers_digest(Context *ctx, const Strings *paths, const Strings *toolkit_folders);
