// Outlines linked device code: the kernels, variables and indirect calls through which it could
// depend on other device code. Every link that cuweld leaves alone pays for this, so it reads only
// a cubin's symbols and its call graph.
#include "format/private.h"

#include <string.h>

static void add_symbols(Arena *arena, const ElfFile *elf, const ElfSymbols *symbols,
                        ImageOutline *outline) {
  vec_each(symbol, symbols) {
    if (!symbol->section) continue;
    if (symbol->type == STT_FUNC && symbol->other & STO_KERNEL)
      map_add(arena, &outline->kernels, symbol->name);
    const ElfSection *section = elf_section_at(elf, symbol->section);
    if ((symbol->type == STT_OBJECT || symbol->type == STT_CUDA_OBJECT) &&
        map_add(arena, &outline->variables, symbol->name) && section &&
        !str_starts(section->name, ".nv.shared") &&
        (symbol->binding == STB_WEAK ||
         (str_starts(symbol->name, "_ZZ") && !str_starts(symbol->name, "_ZZL"))))
      vec_push(arena, &outline->weak_variables,
               (WeakVariable){symbol->name, symbol->size, !section->data.size});
  }
}

// Adds the indirect calls, and the functions that can answer them. A kernel is no answer, since its
// address is taken only to launch it.
static void add_calls(Arena *arena, Span graph, Span names, const ElfSymbols *symbols,
                      ImageOutline *outline) {
  int32_t list = 0;
  for (Reader pairs = reader_at(graph, 0); reader_left(&pairs) >= 8;) {
    uint32_t first = read_u32(&pairs), second = read_u32(&pairs);
    if (first == 0) list = (int32_t)second;
    if (!first || first >= symbols->count ||
        (list != LIST_ADDRESS_TAKEN && list != LIST_INDIRECT_CALLERS))
      continue;
    const char *text = span_string(names, second);
    if (!text || !*text) continue;
    const char *prototype = str_of_span(arena, span_of(text, strcspn(text, "|")));
    const ElfSymbol *function = &symbols->items[first];
    if (list == LIST_INDIRECT_CALLERS)
      vec_push(arena, &outline->calls, (IndirectCall){function->name, prototype});
    else if (!(function->other & STO_KERNEL) && !map_has(&outline->answers, prototype))
      map_put(arena, &outline->answers, prototype, (void *)function->name);
  }
}

bool outline_add_cubin(Context *ctx, const Cubin *cubin, ImageOutline *outline) {
  const ElfFile *elf = &cubin->elf;
  const ElfSection *table = elf_section_of_type(elf, SHT_SYMTAB);
  const ElfSection *names = table ? elf_section_at(elf, table->header.sh_link) : NULL;
  const ElfSection *graph = elf_section_of_type(elf, SHT_CUDA_CALLGRAPH);
  ElfSymbols symbols = {0};
  if (!elf_symbols(ctx, elf, SHT_SYMTAB, &symbols)) return false;
  add_symbols(ctx->arena, elf, &symbols, outline);
  if (names && graph) add_calls(ctx->arena, graph->data, names->data, &symbols, outline);
  return true;
}

bool entry_read_header(Context *ctx, const Fatbin *fatbin, const FatbinEntry *entry, Cubin *cubin) {
  Span code;
  return fatbin_unpack(ctx, ctx->arena, fatbin->name, entry, &code) &&
         cubin_read_header(ctx, fatbin->name, code, cubin);
}

bool outline_add_fatbin(Context *ctx, const Fatbin *fatbin, bool each, ImageOutline *outline) {
  const FatbinEntry *newest = module_newest(&(Module){.fatbin = *fatbin}, CODE_CUBIN);
  vec_each(entry, &fatbin->entries) {
    Cubin cubin;
    if (entry->kind == CODE_CUBIN && (each || entry == newest) &&
        (!entry_read_header(ctx, fatbin, entry, &cubin) ||
         !outline_add_cubin(ctx, &cubin, outline)))
      return false;
  }
  return true;
}
