// Fuzzes the reading of a tuning file. What is read must be usable, and must read back once an
// entry has been added.
#include "tests/support/fuzz.h"

#include "tune/private.h"

#include <stdlib.h>

void fuzz_one(Context *ctx, Span input) {
  Tuning tuning, again;
  if (!tuning_parse(ctx, FUZZ_FILE, input, &tuning)) {
    require(error_count(ctx));
    return;
  }
  vec_each(entry, &tuning.entries) {
    require(entry->variant.knobs[KNOB_REGISTERS] <= MOST_KERNEL_REGISTERS);
    fuzz_touch_text(variant_text(ctx->arena, entry->variant));
    fuzz_touch_text(kernel_stable_name(ctx->arena, entry->name));
  }
  tuning_put(
      ctx, &tuning,
      &(TuningEntry){"_Z4stepPd", {.number = 90}, {.knobs[KNOB_REGISTERS] = 48}, .speedup = 2});
  char *text = json_dumps(tuning.json, JSON_COMPACT);
  require(tuning_parse(ctx, "copy", span_of_text(text), &again));
  free(text);
  require(again.entries.count == tuning.entries.count);
  vec_each(entry, &again.entries)
    require(variant_equal(entry->variant, tuning.entries.items[entry_at].variant));
}
