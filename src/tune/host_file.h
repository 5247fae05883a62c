// A finished program or library, as far as tuning looks at it.
#pragma once
#include "shrink/survey.h"

typedef struct HostFile {
  const char *name; // For messages
  const char *path;
  Survey survey;
  const Store *images;         // The section of those that a GPU loads, or NULL
  Modules modules;             // From nvcc -dc, in the order of the host link
  bool launches_cooperatively; // Its host code may ask for a cooperative launch
} HostFile;

typedef VEC(HostFile *) HostFiles;

// NULL after reporting damage. `known` has what objects tell of their device code beyond what a
// finished file does: a Module for a fatbin's digest in hex.
HostFile *host_file_read(Context *ctx, const char *name, const char *path, const Map *known);
// Whether a file's name is that of one of NVIDIA's libraries.
bool is_toolkit_library(const char *path);
// The folders that the file names relative to itself for the libraries that it needs.
Strings host_file_origin_folders(Arena *arena, const HostFile *file);
