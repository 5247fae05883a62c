// Fuzzes the reading of an archive, thin or not.
#include "tests/support/fuzz.h"

#include "elf/elf.h"

void fuzz_one(Context *ctx, Span input) {
  Archive archive;
  ArchiveMember member;
  bool ok = archive_read(ctx, FUZZ_FILE, input, &archive);
  for (uint64_t at = archive.first; ok && at < input.size; at = member.next) {
    ok = archive_member(ctx, &archive, at, &member);
    require(!ok || member.next > at);
  }
  require(ok || error_count(ctx));
  fuzz_catalog(ctx);
  fuzz_inspect(ctx);
}
