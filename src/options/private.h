// What the files of the `options` room share, and no other room may call.
#pragma once
#include "options/options.h"

// Returns true if `value` is one that the option accepts. The option must not be a flag.
bool nvcc_option_takes(const NvccOption *option, const char *value);
// Replaces each options file in `words` by its contents. nvlink's files have the same form as
// nvcc's.
bool nvcc_files_expand(Context *ctx, const Strings *words, Strings *expanded);
// Splits a value that is a list at its commas, as nvcc does.
Strings nvcc_list(Arena *arena, const char *value);
