// Fuzzes the reading of a CSV file that lists FFTs.
#include "tests/support/fuzz.h"

#include "fft/fft.h"

void fuzz_one(Context *ctx, Span input) {
  (void)input;
  Ffts ffts = {0};
  fuzz_store(ctx);
  require(ffts_read(ctx, FUZZ_FILE, &ffts) || error_count(ctx));
}
