// A zip file, through `cuweld inspect` and `cuweld shrink`.
#include "tests/support/fuzz.h"

#include "format/zip.h"

void fuzz_one(Context *ctx, Span input) {
  if (!zip_starts(input)) return;
  fuzz_store(ctx);
  fuzz_inspect(ctx);
  fuzz_shrink(ctx);
}
