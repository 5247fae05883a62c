// Questions that the passes over a link ask of what the host linker takes.
#pragma once
#include "host/select.h"
#include "plan/reach.h"

// The modules of the objects that are taken: those whose ids are among `ids`, or else the others.
Modules host_modules(const Selection *selection, const Map *ids, bool among);
Strings host_undefined(const Selection *selection);
// Whether the symbol is visible to other files, unless a version script or the like hides it.
bool host_may_export(const Selection *selection, const char *name);
bool host_names(const Selection *selection, const char *name);
// Whether the output will name this input among the libraries that it needs.
bool line_needs(const Selection *selection, const Input *input);
// Whether the output will load this library. --as-needed drops one that it takes no symbol from.
bool host_loads(const Selection *selection, const Dependency *library);

// Keeps --as-needed from dropping a shared library that only device code needs.
void edits_keep_needed(Arena *arena, LineEdits *edits, const Input *input);
// Writes a temporary file of this name. NULL after an error.
const char *link_temporary(Context *ctx, const char *name, const Span *pieces, size_t count);
