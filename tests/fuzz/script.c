// Fuzzes the reading of a linker script, which may name itself.
#include "tests/support/fuzz.h"

#include "host/private.h"

void fuzz_one(Context *ctx, Span input) {
  Script script = script_parse(ctx->arena, input);
  vec_each(step, &script.steps) fuzz_touch_text(step->text);
  Strings words = {0};
  LinkLine line;
  Inputs inputs;
  strings_add(ctx->arena, &words, "-L.", FUZZ_FILE);
  fuzz_store(ctx);
  require(line_parse(ctx, (LinkerFlavor)(input.size % (FLAVOR_MOLD + 1)), NULL, &words, &line));
  require(inputs_find(ctx, &line, &inputs) || error_count(ctx));
}
