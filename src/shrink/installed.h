// The RECORD files of installed Python packages, which stay true when a file of theirs is replaced.
//
// A file and its RECORD cannot be renamed at once. So the new RECORD first waits beside the old one
// under another name, then the file is replaced, and then the RECORD. After a kill, the next run
// finds the one that waits, and the file shows whether it is the true one.
#pragma once
#include "shrink/draft.h"

typedef struct Installed Installed;

// Reads `records`, and those of the packages beside each folder that holds `path`. They are real
// paths. Until `ctx` is freed, other runs wait for the folders of those packages.
Installed *installed_open(Context *ctx, const char *path, const Strings *records);
// Waits for other runs that work on the folder, and makes them wait until `ctx` is freed. A folder
// is locked before those that hold it.
void folder_lock(Context *ctx, const char *path);
bool installed_lists(const Installed *installed, const char *path);
// Renames a finished draft to `path`, where a file of the contents `old` is. Any thread may call
// it.
bool installed_replace(Context *ctx, Installed *installed, Draft *draft, const char *path,
                       Span old);
