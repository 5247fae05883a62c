// The host link's output, which appears whole or not at all.
#pragma once
#include "link/link.h"

// Removes the old output, and sets the link's `draft`, where the real linker is to write.
bool output_begin(Link *link);
// Checks what the real linker wrote, and gives it the output's name.
bool output_finish(Link *link, const char *linker);
void output_discard(const Link *link);
