// A file that is being written. It gets its name only once it is whole.
#pragma once
#include "base/file.h"

#define SHRINK_DRAFT_PREFIX DRAFT_PREFIX "shrink-"

typedef struct Draft {
  const char *path;
  const char *name; // For messages
  int fd;
} Draft;

// An empty file beside `output`, or among the temporary files if that is NULL. It is removed with
// the context unless it has been renamed. NULL after reporting an error.
Draft *draft_open(Context *ctx, const char *output);
// A further hard link of `file`, beside `output`. It is finished already.
Draft *draft_link(Context *ctx, const char *file, const char *output);
// Closes it, with the permissions of the file at `model`. If it is to replace that file, it also
// gets its owner and its extended attributes.
bool draft_finish(Context *ctx, Draft *draft, const char *model, bool replaces);
bool draft_rename(Context *ctx, Draft *draft, const char *output);
bool draft_failed(Context *ctx, const Draft *draft); // Reports errno, and is false

// Sets errno, and reports nothing.
bool write_at(int fd, Span bytes, uint64_t offset);
