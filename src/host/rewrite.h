// The line that the real linker gets.
#pragma once
#include "host/select.h"

// The line with the selection's edits. Its own words keep their order and meaning, so what it
// resolved before it still does.
bool line_rewrite(const Selection *selection, Strings *words);
// A path that a linker cannot take for an option or a response file.
const char *path_as_word(Arena *arena, const char *path);
