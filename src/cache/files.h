// The files in a cache's folder, which may hold other programs' files too.
#pragma once
#include "base/str.h"

#include <time.h>

#define CLAIMS_NAME "cuweld-claims" // See claims.h

typedef struct CacheFile {
  const char *path;
  uint64_t size;
  struct timespec used;
  bool is_draft; // Being written, or left by a writer that was killed
} CacheFile;

typedef VEC(CacheFile) CacheFiles;

// Only cuweld's own, least recently used first. False, with errno set, if it cannot be read.
bool cache_files(Arena *arena, const char *folder, CacheFiles *files);
// Whoever may write to the folder may write to `path`, something new in it, whatever our umask.
void cache_share(const char *folder, const char *path);
