// Fuzzes `cuweld inspect` with a tar archive, a compressed file, a binary of another system or a
// shrunk file.
#include "tests/support/fuzz.h"

void fuzz_one(Context *ctx, Span input) {
  (void)input;
  fuzz_store(ctx);
  fuzz_inspect(ctx);
}
