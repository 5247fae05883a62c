// Fuzzes the readers of PTX: the optimiser's parser, passes and listing, and inspect's outline.
#include "tests/support/fuzz.h"

#include "optimize/private.h"

void fuzz_one(Context *ctx, Span input) {
  const char *problem = NULL;
  const char *text = ptx_optimize_text(ctx->arena, input, &problem);
  require(text || problem);
  fuzz_touch_text(text ? text : problem);
  fuzz_touch_text(ptx_list(ctx->arena, input, &(PtxListing){0}));
  fuzz_inspect(ctx);
}
