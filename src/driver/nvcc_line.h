// nvcc's own command line.
#pragma once
#include "base/context.h"

typedef struct NvccArgument {
  const char *name;  // The short name, such as "-ccbin" for --compiler-bindir. NULL for an input
  const char *value; // The input itself, or the option's value, or NULL
  Strings words;     // As they were written
} NvccArgument;

typedef VEC(NvccArgument) NvccArguments;

NvccArguments nvcc_arguments(Arena *arena, const Strings *words);
// Replaces each --options-file and @FILE by the file's words.
bool nvcc_expand(Context *ctx, const Strings *words, Strings *expanded);
// `words` between NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, as nvcc will read them.
Strings nvcc_with_environment(Arena *arena, const Strings *words);
// `names` are short names divided by spaces.
bool nvcc_is(const NvccArgument *argument, const char *names);
const NvccArgument *nvcc_find(const NvccArguments *arguments, const char *names); // The last one
// A value's pieces, which commas divide.
Strings nvcc_list(Arena *arena, const char *value);
// The words that another tool gets from the value of -Xcompiler or -Xlinker.
Strings nvcc_tool_words(Arena *arena, const char *value);
// The host compiler that -ccbin or NVCC_CCBIN names, or NULL.
const char *nvcc_named_host(Arena *arena, const NvccArguments *arguments);
Strings nvcc_include_folders(Arena *arena, const NvccArguments *arguments);
