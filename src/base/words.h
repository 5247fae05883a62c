// Words as GNU tools write them in response files: divided by blank space, with quotes and
// backslashes. No shell reads them.
#pragma once
#include "base/context.h"

enum {
  RESPONSE_FILE_DEPTH_LIMIT = 64,
  RESPONSE_WORD_LIMIT = 4 << 20,
  RESPONSE_SIZE_LIMIT = 128 << 20
};

Strings words_split(Arena *arena, Span text);
// Text that words_split reads back as these words.
char *words_quote(Arena *arena, const Strings *words);
// Replaces each @FILE by the file's words, to any depth. As in GNU tools, an @FILE that cannot be
// read stays as it is. So does a pipe, whose words would be lost to the tool, unless `drained` is
// given: that is then set if one was read.
bool words_expand(Context *ctx, const Strings *words, bool *drained, Strings *expanded);
