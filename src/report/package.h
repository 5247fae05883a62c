// A package is a wheel, another zip or a folder: many files that get one verdict.
#pragma once
#include "report/inventory.h"

typedef struct PackedFile {
  const char *name; // From the package's top
  Inventory inventory;
} PackedFile;

typedef struct Package {
  const char *kind;      // "wheel", "zip" or "folder"
  VEC(PackedFile) files; // Those with device code and those that could not be read, by name
  size_t file_count;     // Of all its files
  uint64_t size;         // The same, unpacked
  Strings shrinkable;    // The paths of a folder's host files and zips with device code
  Strings unseen;        // What may hold device code and was not read, and why
} Package;

// NULL if `path` is no package. The zips in a package count as its folders.
Package *package_read(Context *ctx, const char *path);
