// Fuzzes `cuweld shrink` with a program, a shared library, an object or an archive.
#include "tests/support/fuzz.h"

void fuzz_one(Context *ctx, Span input) {
  (void)input;
  fuzz_shrink(ctx);
}
