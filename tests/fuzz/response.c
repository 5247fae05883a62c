// Fuzzes the reading of a response file, which may name itself. Its words must also read back the
// same once they have been quoted.
#include "tests/support/fuzz.h"

#include "base/base.h"

void fuzz_one(Context *ctx, Span input) {
  Strings words = words_split(ctx->arena, input), line = {0}, expanded;
  Strings again = words_split(ctx->arena, span_of_text(words_quote(ctx->arena, &words)));
  require(again.count == words.count);
  for (size_t i = 0; i < words.count; i++) require(str_equal(again.items[i], words.items[i]));
  fuzz_store(ctx);
  vec_push(ctx->arena, &line, "@" FUZZ_FILE);
  require(words_expand(ctx, &line, NULL, &expanded) || error_count(ctx));
}
