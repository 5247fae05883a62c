// Reads and writes the mark that says what `cuweld shrink` took from a fatbin.
//
// The mark is a fatbin with one entry of the kind CODE_MARK, whose major version is the mark's. The
// payload is a run of NUL-terminated strings, and the first letter of each says what the rest is.
// After c, p or l it is the architecture of a cubin, PTX or LTO-IR that was removed. After K, F or
// V it is the name of a kernel, a function or a variable that is no longer defined.
#include "format/private.h"

#include <string.h>

enum { SHRINK_MARK_VERSION = 1, PACKING_LEVEL = 9 };

static const CodeKind entry_kinds[] = {CODE_CUBIN, CODE_PTX, CODE_LTO};
static const char entry_letters[] = "cpl";
static const char symbol_letters[] = "KFV"; // In the order of DeviceKind

bool shrink_mark_is_known(const Fatbin *fatbin) {
  return !fatbin->mark || fatbin->mark->others.items[0].major == SHRINK_MARK_VERSION;
}

// Adds what one string says to `mark`, and passes over an unknown letter. Returns false for an
// architecture that cannot be read.
static bool read_row(Arena *arena, const char *row, ShrinkMark *mark) {
  const char *entry = strchr(entry_letters, *row), *symbol = strchr(symbol_letters, *row);
  Arch arch = {0};
  if (symbol)
    vec_push(arena, &mark->symbols,
             (RemovedSymbol){row + 1, (DeviceKind)(symbol - symbol_letters)});
  if (!entry) return true;
  if (!arch_parse(row + 1, &arch) && !str_equal(row + 1, "0")) return false;
  vec_push(arena, &mark->entries,
           (FatbinEntry){entry_kinds[entry - entry_letters], arch, .source = "", .options = ""});
  return true;
}

bool shrink_mark_read(Context *ctx, const Fatbin *fatbin, ShrinkMark *mark) {
  *mark = (ShrinkMark){0};
  if (!fatbin->mark) return true;
  if (!shrink_mark_is_known(fatbin))
    return fail(ctx, "unsupported-input",
                "%s was shrunk by a later cuweld, whose mark this one cannot read", fatbin->name);
  const FatbinEntry *entry = fatbin->mark->others.items;
  Span text;
  if (!fatbin_unpack(ctx, ctx->arena, fatbin->name, entry, &text)) return false;
  for (Reader rows = reader_at(text, 0); reader_left(&rows);) {
    const char *row = read_string(&rows);
    if (rows.failed || (*row && !read_row(ctx->arena, row, mark)))
      return report_damage(ctx, fatbin->name, entry->offset, "the mark of `shrink` is not whole");
  }
  return true;
}

bool shrink_mark_write(Context *ctx, const ShrinkMark *mark, Arch label, Span *bytes) {
  Buffer text = {.arena = ctx->arena};
  vec_each(entry, &mark->entries) {
    for (size_t i = 0; i < countof(entry_kinds); i++)
      if (entry->kind == entry_kinds[i]) buffer_add(&text, &entry_letters[i], 1);
    buffer_add_string(&text, arch_name(ctx->arena, "", entry->arch));
  }
  vec_each(symbol, &mark->symbols) {
    buffer_add(&text, &symbol_letters[symbol->kind], 1);
    buffer_add_string(&text, symbol->name);
  }
  FatbinEntry entry = {
      CODE_MARK, {label.number, 0}, SHRINK_MARK_VERSION, .payload = buffer_span(&text)};
  if (mark->symbols.count &&
      !fatbin_compress(entry.payload, (Compression){PACKING_ZSTD, PACKING_LEVEL},
                       arena_alloc(ctx->arena, text.size, 1), &entry.repacked))
    return fail(ctx, "limit-exceeded", "there is no memory to pack the mark of `shrink`");
  return fatbin_of_entries(ctx, &entry, 1, bytes);
}
