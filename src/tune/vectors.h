// Joins a thread's neighbouring loads or stores into single accesses of 16 bytes. The compiler may
// not, since it cannot know that the address is aligned, nor that the stores in between go
// elsewhere. Here a guard tests both as the kernel runs, and the original accesses run wherever it
// fails.
#pragma once
#include "base/str.h"

// The new body of a function, with its braces.
const char *body_with_vectors(Arena *arena, Span body, bool joins_loads);
