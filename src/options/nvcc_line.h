// nvcc's command line, read as nvcc reads it.
#pragma once
#include "base/context.h"
#include "options/nvcc_table.h"

typedef struct NvccArgument {
  const NvccOption *option; // NULL for an input, and for an option that the table lacks
  const char *name;  // The short name, such as "-ccbin" for --compiler-bindir. NULL for an input
  const char *value; // The input itself, or the option's value, or NULL
  Strings words;     // As they were written
  const char *fault; // Why nvcc would refuse it, or NULL
} NvccArgument;

typedef VEC(NvccArgument) NvccArguments;

#define NVCC_VARIABLES "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"

// The one that starts at words[at].
NvccArgument nvcc_argument(Arena *arena, const Strings *words, size_t at);
NvccArguments nvcc_arguments(Arena *arena, const Strings *words);
// All that nvcc would act on: `words` between those of NVCC_VARIABLES, with each options file's in
// its place. An nvcc that is given these must not see the variables too.
bool nvcc_line_read(Context *ctx, const Strings *words, NvccArguments *arguments);
// Whether reading the line would drain a pipe, which nvcc could then not read again.
bool nvcc_has_piped_options(Arena *arena, const Strings *words);
// `words` with each options file's in its place. nvlink has the same files as nvcc.
bool nvcc_files_expand(Context *ctx, const Strings *words, Strings *expanded);
// Moves the words into a temporary options file, if they may be too many for a command line.
bool nvcc_line_fit(Context *ctx, Strings *words);

// `names` are short names divided by spaces.
bool nvcc_is(const NvccArgument *argument, const char *names);
const NvccArgument *nvcc_find(const NvccArguments *arguments, const char *names); // The last one
// The names in a value, which commas divide.
Strings nvcc_list(Arena *arena, const char *value);
// The words that another tool gets from the value of -Xcompiler or its like.
Strings nvcc_tool_words(Arena *arena, const char *value);
// The host compiler that -ccbin or NVCC_CCBIN names, or NULL.
const char *nvcc_named_host(Arena *arena, const NvccArguments *arguments);
