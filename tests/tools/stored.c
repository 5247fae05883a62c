// Prints what is stored, and stores it again in today's format.
//   stored cache FOLDER NEW-FOLDER    the entry whose key is "a frozen entry"
//   stored record LIBRARY NEW-NOTE
#include "cache/cache.h"
#include "format/format.h"

#include <stdio.h>

static bool copy_entry(Context *ctx, const char *from, const char *to) {
  Cache old = cache_open(ctx, true, from), new = cache_open(ctx, true, to);
  Digest key = cache_key("a frozen entry");
  Span value;
  if (!cache_get(&old, key, &value)) return false;
  puts(str_of_span(ctx->arena, value));
  cache_put(&new, key, value);
  return true;
}

static void print_record(Arena *arena, const Record *record) {
  printf("identity %s\nmissing %s\n", digest_hex(arena, record->identity), record->missing);
  vec_each(module, &record->modules)
    printf("module %s %s %u\n", digest_hex(arena, module->digest), module->id ? module->id : "-",
           module->image);
  vec_each(library, &record->libraries)
    printf("library %s %s\n", digest_hex(arena, library->identity), library->name);
  vec_each(claim, &record->claims)
    printf("claim %u %u %u\n", claim->library, claim->module, claim->image);
  vec_each(name, &record->forwards) printf("forward %s\n", *name);
}

static bool copy_record(Context *ctx, const char *from, const char *to) {
  Span bytes;
  ElfFile elf;
  Records records = {0};
  if (!file_map(ctx, from, &bytes) || !elf_read(ctx, from, bytes, &elf) ||
      !records_read(ctx, &elf, &records) || records.count != 1)
    return false;
  print_record(ctx->arena, records.items);
  Buffer note = {.arena = ctx->arena};
  record_write(records.items, &note);
  return file_write(ctx, to, buffer_span(&note));
}

int main(int argc, char **argv) {
  Context *ctx = context_create();
  bool ok =
      argc == 4 && (str_equal(argv[1], "cache") ? copy_entry : copy_record)(ctx, argv[2], argv[3]);
  vec_each(each, &ctx->diagnostics) fputs(diagnostic_text(ctx->arena, *each, false), stderr);
  context_free(ctx);
  return !ok;
}
