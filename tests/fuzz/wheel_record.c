// Fuzzes the reading of a Python package's METADATA and of its RECORD, which must read back as it
// is written.
#include "tests/support/fuzz.h"

#include "package/package.h"
#include "shrink/private.h"

void fuzz_one(Context *ctx, Span input) {
  WheelRecord record, again;
  if (input.size) fuzz_touch(metadata_version(input));
  if (!wheel_record_read(ctx, FUZZ_FILE, input, &record)) return;
  require(wheel_record_read(ctx, FUZZ_FILE, wheel_record_text(ctx->arena, &record), &again));
  require(again.files.count == record.files.count);
  vec_each(file, &record.files) {
    require(str_equal(file->path, again.files.items[file_at].path));
    if (listed_file_check(ctx, file, span_of_text("hello")) != ROW_MATCHES) continue;
    ListedFile renewed = listed_file_renew(ctx, file, span_of_text(file->path));
    require(listed_file_check(ctx, &renewed, span_of_text(file->path)) == ROW_MATCHES);
  }
}
