// Shrinks all the files under a folder, each in its place.
#pragma once
#include "base/context.h"
#include "shrink/request.h"

typedef struct ShrunkFile {
  const char *path;
  Shrunk shrunk;
} ShrunkFile;

typedef struct ShrunkFolder {
  Shrunk all;            // A file with several hard links counts once
  VEC(ShrunkFile) files; // Those with device code, by name
} ShrunkFolder;

// Symbolic links are not followed. One file's failure does not stop the others.
bool shrink_folder(Context *ctx, const char *path, const ShrinkOptions *options, bool is_dry_run,
                   ShrunkFolder *shrunk);
