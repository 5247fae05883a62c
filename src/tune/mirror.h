// A program may find its libraries and its data by their places relative to its own file. So a
// trial's copy lies in a tree that mirrors the folders above the original with symbolic links.
#pragma once
#include "base/context.h"

// The place in that tree for a copy of `original`, an absolute path with no link in it. Nothing is
// at that place. NULL after reporting an error.
const char *mirror_place(Context *ctx, const char *original);
// Puts a link to the original back at its place.
void mirror_restore(const char *place, const char *original);
