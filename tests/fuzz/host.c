// Fuzzes the reading of a host object, a shared library, a program or LLVM bitcode.
#include "tests/support/fuzz.h"

#include "elf/elf.h"
#include "format/format.h"

void fuzz_one(Context *ctx, Span input) {
  ElfFile elf;
  Records records = {0};
  fuzz_catalog(ctx);
  fuzz_inspect(ctx);
  if (file_kind(input) != FILE_SHARED || !elf_read(ctx, FUZZ_FILE, input, &elf)) return;
  DynamicInfo dynamic = elf_dynamic_info(ctx->arena, &elf);
  vec_each(name, &dynamic.needed) fuzz_touch_text(*name);
  fuzz_touch_text(dynamic.soname);
  records_read(ctx, &elf, &records);
}
