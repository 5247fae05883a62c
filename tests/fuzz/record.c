// Fuzzes the reading of cuweld's record from a run of notes. Each record must also read back the
// same once it has been written again.
#include "tests/support/fuzz.h"

#include "format/format.h"

static Span written(Context *ctx, const Record *record) {
  Buffer note = {.arena = ctx->arena};
  size_t start = record_write(record, &note);
  return span_of(note.data + start, note.size - start);
}

void fuzz_one(Context *ctx, Span input) {
  ElfFile elf = {.name = FUZZ_FILE, .bytes = input};
  vec_push(ctx->arena, &elf.sections, (ElfSection){".note", {.sh_type = SHT_NOTE}, input});
  Records records = {0};
  require(records_read(ctx, &elf, &records) || error_count(ctx));
  require(!records.count || notes_hold_record(input));
  vec_each(record, &records) {
    Record again;
    vec_each(claim, &record->claims) require(claim->library < record->libraries.count);
    require(record_read(ctx, "copy", written(ctx, record), &again));
    require(span_equal(written(ctx, &again), written(ctx, record)));
  }
}
