// A package is a folder, a wheel, a conda package or another archive: many files that get one
// verdict.
#pragma once
#include "inspect/inventory.h"

typedef struct PackedFile {
  const char *name; // From the package's top
  Inventory inventory;
} PackedFile;

typedef struct Package {
  const char *kind;      // "wheel", "folder" and so on
  VEC(PackedFile) files; // Those with device code and those that could not be read, by name
  size_t file_count;     // Of all its files
  uint64_t size;         // The same, unpacked
  Strings unseen;        // What may hold device code and was not read, and why
} Package;

// NULL if `path` is no package. The archives in a package count as its folders. A file that
// matches one of `optional` may go unread.
Package *package_read(Context *ctx, const char *path, const Strings *optional);
