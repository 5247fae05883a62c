// A linker line, with a word on each line of the input.
#include "tests/support/fuzz.h"

#include "host/rewrite.h"

void fuzz_one(Context *ctx, Span input) {
  Strings words = str_split(ctx->arena, str_of_span(ctx->arena, input), "\n"), rewritten;
  LinkLine line;
  Inputs inputs;
  if (!line_parse(ctx, (Flavor)(input.size % (FLAVOR_MOLD + 1)), NULL, &words, &line)) return;
  vec_each(item, &line.items) require(item->word + item->word_count <= line.words.count);
  if (line.relocatable || !line.items.count || !inputs_find(ctx, &line, &inputs)) return;
  Additions additions = {.search_again = true};
  vec_push(ctx->arena, &additions.head, "first.o");
  vec_push(ctx->arena, &additions.tail, "last.o");
  if (line_rewrite(&inputs, &additions, &rewritten)) require(rewritten.count > line.words.count);
}
