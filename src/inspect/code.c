// Opens one cubin or PTX entry, and lists its kernels and symbols. Each entry is unpacked into
// memory of its own, so a library of any size is read in the room of its largest entry.
#include "inspect/private.h"

#include <inttypes.h>
#include <string.h>

static bool read_cubin(const char *name, Span bytes, bool symbols, OpenEntry *code) {
  bool ok = (symbols ? cubin_read : cubin_read_header)(code->scratch, name, bytes, &code->cubin) &&
            cubin_kernels(code->scratch, &code->cubin, &code->kernels);
  code->symbols = code->cubin.symbols;
  return ok;
}

static bool read_ptx(const char *name, Span text, OpenEntry *code) {
  PtxOutline outline;
  if (!ptx_outline_read(code->scratch->arena, text, &outline))
    return report_damage(code->scratch, name, outline.stopped, "a declaration has no end");
  code->kernels = outline.kernels;
  code->symbols = outline.symbols;
  return true;
}

// Parses the entry. `bytes` is its unpacked code, or empty if it is still to be unpacked.
static bool read_code(const CodeContainer *container, Span bytes, bool symbols, OpenEntry *code) {
  Arena *arena = code->scratch->arena;
  const FatbinEntry *entry = code->entry;
  const char *name = container->module.name;
  if (!bytes.data && !fatbin_unpack(code->scratch, arena, name, entry, &bytes)) return false;
  if (entry->whole.size)
    name = str_format(arena, "%s: the %s at offset %" PRIu64, name, code_kind_name(entry->kind),
                      entry->offset);
  return entry->kind == CODE_CUBIN ? read_cubin(name, bytes, symbols, code)
                                   : read_ptx(name, bytes, code);
}

static bool open_entry(Context *ctx, const CodeContainer *container, const FatbinEntry *entry,
                       Span unpacked, bool symbols, OpenEntry *code) {
  if (context_interrupted(ctx)) return false;
  *code =
      (OpenEntry){context_create(), .entry = entry, .is_mapped = !container->module.is_offloaded};
  if (!code->scratch)
    return fail(ctx, "limit-exceeded", "%s: out of memory", container->module.name);
  code->scratch->arena->on_exhausted = ctx->arena->on_exhausted;
  if (read_code(container, unpacked, symbols, code)) return true;
  report_copies(ctx, &code->scratch->diagnostics);
  code_close(code);
  return false;
}

bool code_open(Context *ctx, const CodeContainer *container, const FatbinEntry *entry, bool symbols,
               OpenEntry *code) {
  return open_entry(ctx, container, entry, (Span){0}, symbols, code);
}

bool code_open_unpacked(Context *ctx, const CodeContainer *container, const FatbinEntry *entry,
                        Span unpacked, OpenEntry *code) {
  return open_entry(ctx, container, entry, unpacked, false, code);
}

void code_close(OpenEntry *code) {
  context_free(code->scratch);
  if (code->is_mapped) file_release(code->entry->payload);
}

// Returns whether the user's source has the symbol, and not just the compiler or the driver.
static bool is_in_source(const DeviceSymbol *symbol) {
  if (str_equal(symbol->name, "__clang_gpu_used_external")) return false;
  if (symbol->kind == DEVICE_KERNEL) return true;
  // An undefined __shared__ array is the dynamic one, which the launch supplies.
  if (!symbol->defined)
    return symbol->space != SPACE_SHARED && !device_symbol_is_builtin(symbol->name);
  static const char *const helpers[] = {"__cuda", "__internal_", "__unnamed_", "__local_depot"};
  for (size_t i = 0; i < countof(helpers); i++)
    if (str_starts(symbol->name, helpers[i])) return false;
  // For older GPUs the compiler keeps a kernel's literals in variables named KERNEL.const_opt.N.
  return *symbol->name && !strchr(symbol->name, '$') && !strstr(symbol->name, ".const_opt.");
}

static int compare_symbols(const void *left, const void *right) {
  const ListedSymbol *a = left, *b = right;
  return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->title, b->title);
}

bool code_symbols(Context *ctx, const CodeContainer *container, const FatbinEntry *entry,
                  ListedSymbols *symbols, Arch *arch) {
  OpenEntry code;
  *symbols = (ListedSymbols){0};
  if (!code_open(ctx, container, entry, true, &code)) return false;
  if (arch) *arch = entry->kind == CODE_CUBIN ? code.cubin.arch : entry->arch;
  vec_each(found, &code.symbols) {
    const DeviceSymbol *symbol = *found;
    if (!is_in_source(symbol)) continue;
    const char *name = str_copy(ctx->arena, symbol->name);
    vec_push(ctx->arena, symbols,
             (ListedSymbol){name, device_symbol_title(ctx->arena, name), symbol->kind,
                            symbol->binding, symbol->defined});
  }
  code_close(&code);
  vec_sort(symbols, compare_symbols);
  return true;
}

const char *device_kind_name(DeviceKind kind) {
  static const char *const names[] = {"kernel", "function", "variable"};
  return names[kind];
}
