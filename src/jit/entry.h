// The parts of cache entries that have no fixed size.
#pragma once
#include "base/diagnostic.h"

// The bytes start at a multiple of 8, as cubins and fatbins must.
void entry_add_span(Buffer *entry, Span span);
void entry_add_strings(Buffer *entry, const Strings *strings);
Span entry_read_span(Reader *entry);
Strings entry_read_strings(Arena *arena, Reader *entry);
// These end an entry.
void entry_add_diagnostics(Buffer *entry, const Diagnostics *diagnostics);
Diagnostics entry_read_diagnostics(Arena *arena, Reader *entry);
