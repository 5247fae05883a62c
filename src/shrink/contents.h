// What a file in a wheel, an archive or a folder means to `shrink`.
#pragma once
#include "base/context.h"

// Whether it is a program, library, object or archive that may hold a fatbin.
bool contents_can_shrink(Context *ctx, Span bytes);
// For a file that is not shrunk: adds a line to `left` if it may hold device code all the same.
void contents_note_left(Context *ctx, const char *name, Span bytes, Strings *left);
