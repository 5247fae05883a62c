// A kernel's name and parameter types, from its demangled name.
#pragma once
#include "base/str.h"

// False for a name with no parameter list, as that of an extern "C" kernel.
bool signature_types(Arena *arena, const char *title, Strings *types);
// Whether a user means this kernel by `name`: the whole title, or the title without any of its
// result, scopes, template arguments and parameters. Spaces do not count.
bool signature_is_named(Arena *arena, const char *title, const char *name);
// The alignment of a pointer, a built-in type or one of CUDA's own of this size; else 0.
uint64_t type_alignment(const char *type, uint64_t size);
