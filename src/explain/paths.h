// Build systems name each file by a long path, which a report would repeat on every line.
#pragma once
#include "base/str.h"

// Leaves out the folder of each of `paths` where it is long and `text` would repeat it, and lists
// those folders at the end. A file keeps as much of its path as tells it from the others.
const char *paths_shorten(Arena *arena, const char *text, const Strings *paths);
