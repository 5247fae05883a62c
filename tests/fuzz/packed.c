// A tar archive, a compressed file, a foreign binary or a shrunk file, through `cuweld inspect`.
#include "tests/support/fuzz.h"

void fuzz_one(Context *ctx, Span input) {
  (void)input;
  fuzz_store(ctx);
  fuzz_inspect(ctx);
}
