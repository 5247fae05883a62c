// Fuzzes the reading and rewriting of a linker's line. Each line of the input is one word.
#include "tests/support/fuzz.h"

#include "host/host.h"

void fuzz_one(Context *ctx, Span input) {
  Strings words = str_split(ctx->arena, str_of_span(ctx->arena, input), "\n"), rewritten;
  LinkLine line;
  Inputs inputs;
  if (!line_parse(ctx, (LinkerFlavor)(input.size % (FLAVOR_MOLD + 1)), NULL, &words, &line)) return;
  vec_each(item, &line.items) require(item->word + item->word_count <= line.words.count);
  if (line.relocatable || !line.items.count || !inputs_find(ctx, &line, &inputs)) return;
  LineEdits edits = {.searches_again = true};
  vec_push(ctx->arena, &edits.head, "first.o");
  vec_push(ctx->arena, &edits.tail, "last.o");
  Selection selection = *selection_start(&(ObjectCatalog){.ctx = ctx}, &inputs);
  selection.edits = edits;
  if (line_rewrite(&selection, &rewritten)) require(rewritten.count > line.words.count);
}
