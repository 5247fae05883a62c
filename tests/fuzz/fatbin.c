// Fuzzes the reading of a run of fatbins and the unpacking of their code. Each fatbin must also
// read back the same once it has been written again.
#include "tests/support/fuzz.h"

#include "format/format.h"

static void check_copy(Context *ctx, const Fatbin *fatbin) {
  Span bytes;
  Fatbin copy;
  require(fatbin_of_entries(ctx, fatbin->entries.items, fatbin->entries.count, &bytes));
  require(fatbin_read(ctx, "copy", bytes, 0, &copy) && copy.entries.count == fatbin->entries.count);
  for (size_t i = 0; i < copy.entries.count; i++)
    require(span_equal(copy.entries.items[i].payload, fatbin->entries.items[i].payload));
}

void fuzz_one(Context *ctx, Span input) {
  Fatbins fatbins = {0};
  require(fatbins_read(ctx, FUZZ_FILE, input, 0, &fatbins) || error_count(ctx));
  vec_each(fatbin, &fatbins) check_copy(ctx, fatbin);
  fuzz_catalog(ctx);
  fuzz_inspect(ctx);
}
