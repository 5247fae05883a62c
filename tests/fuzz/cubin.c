// Fuzzes the reading of a cubin: its symbols, resources, parameters and debugging information.
#include "tests/support/fuzz.h"

#include "format/format.h"

void fuzz_one(Context *ctx, Span input) {
  Cubin cubin;
  if (cubin_read(ctx, FUZZ_FILE, input, &cubin)) {
    vec_each(symbol, &cubin.symbols) {
      vec_each(used, &(*symbol)->uses) fuzz_touch_text((*used)->name);
    }
  } else {
    require(error_count(ctx));
  }
  fuzz_inspect(ctx);
}
