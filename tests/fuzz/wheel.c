// Fuzzes `cuweld inspect` and `cuweld shrink` with a zip file.
#include "tests/support/fuzz.h"

#include "package/package.h"

void fuzz_one(Context *ctx, Span input) {
  if (packed_kind(input, NULL) != PACKED_ZIP) return;
  fuzz_store(ctx);
  fuzz_inspect(ctx);
  fuzz_shrink(ctx);
}
