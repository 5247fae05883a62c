// Merges the symbols of all of a module's cubins by name, into Module.all. A source file may use a
// variable for some architectures only, so one cubin cannot show whether two modules share state.
#include "format/private.h"

typedef struct SymbolMerge {
  Arena *arena;
  Module *module;
  Cubin *all;
  Map symbols, edges; // `edges` is the set of uses that have been added
} SymbolMerge;

// Returns the merged symbol of this name. Its fields are those of the first definition to be seen.
static DeviceSymbol *merged_symbol(SymbolMerge *merge, const DeviceSymbol *symbol) {
  DeviceSymbol *known = map_get(&merge->symbols, symbol->name);
  if (!known) {
    known = arena_new(merge->arena, DeviceSymbol);
    *known = (DeviceSymbol){str_copy(merge->arena, symbol->name),
                            .index = (uint32_t)merge->all->symbols.count};
    map_put(merge->arena, &merge->symbols, known->name, known);
    vec_push(merge->arena, &merge->all->symbols, known);
  } else if (known->defined || !symbol->defined) {
    known->address_taken |= symbol->address_taken;
    known->calls_indirectly |= symbol->calls_indirectly;
    return known;
  }
  DeviceSymbol kept = *known;
  *known = *symbol;
  known->name = kept.name;
  known->index = kept.index;
  known->uses = kept.uses;
  known->address_taken |= kept.address_taken;
  return known;
}

static void add_use(SymbolMerge *merge, DeviceSymbol *user, DeviceSymbol *used) {
  if (map_add(merge->arena, &merge->edges,
              str_format(merge->arena, "%x %x", user->index, used->index)))
    vec_push(merge->arena, &user->uses, used);
}

// Hashes a definition, so that the weak definitions of different modules can be compared. The name
// of a file-local symbol differs from file to file, so its contents are hashed instead. Strings are
// left out, since that of an assertion holds the path by which a header was included.
static uint32_t code_hash(const Cubin *cubin, const DeviceSymbol *symbol) {
  Digest digest = digest_of(device_symbol_bytes(cubin, symbol));
  vec_each(each, &symbol->uses) {
    const DeviceSymbol *used = *each;
    if (used->binding != STB_LOCAL)
      digest_add_text(&digest, used->name);
    else if (!used->is_literal)
      digest_add(&digest, device_symbol_bytes(cubin, used));
  }
  return (uint32_t)digest.low | 1;
}

static void add_cubin(SymbolMerge *merge, const Cubin *cubin, size_t entry) {
  merge->module->virtual_arches[entry] = cubin->virtual_arch;
  vec_each(each, &cubin->symbols) {
    const DeviceSymbol *symbol = *each;
    DeviceSymbol *merged = merged_symbol(merge, symbol);
    if (symbol->defined && symbol->binding == STB_WEAK) {
      if (!merged->code)
        merged->code = arena_array(merge->arena, uint32_t, merge->module->fatbin.entries.count);
      merged->code[entry] = code_hash(cubin, symbol);
    }
    vec_each(used, &symbol->uses) add_use(merge, merged, merged_symbol(merge, *used));
  }
}

// If the module has PTX for an architecture that none of its cubins shows, that PTX may use any of
// the module's variables. Every function is then taken to use each one of more than a byte.
static void allow_for_ptx(SymbolMerge *merge) {
  const Module *module = merge->module;
  bool is_unseen = false;
  vec_each(entry, &module->fatbin.entries) {
    const FatbinEntry *cubin = module_entry(module, CODE_CUBIN, entry->arch);
    bool is_seen = false;
    for (size_t i = 0; i < module->fatbin.entries.count; i++)
      is_seen |= module->virtual_arches[i] == entry->arch.number;
    is_unseen |=
        entry->kind == CODE_PTX && !is_seen && (!cubin || cubin->arch.number != entry->arch.number);
  }
  for (size_t i = 0; is_unseen && i < merge->all->symbols.count; i++) {
    DeviceSymbol *user = merge->all->symbols.items[i];
    vec_each(used, &merge->all->symbols) {
      if (user->defined && user->kind == DEVICE_FUNCTION && (*used)->kind == DEVICE_VARIABLE &&
          (*used)->size > 1)
        add_use(merge, user, *used);
    }
  }
}

bool module_read_all_symbols(Context *ctx, Module *module) {
  if (module->all || !module->cubin) return true;
  SymbolMerge merge = {ctx->arena, module, .all = arena_new(ctx->arena, Cubin)};
  const FatbinEntry *newest = module_newest(module, CODE_CUBIN);
  if (!newest) newest = module_newest(module, CODE_PTX);
  module->virtual_arches = arena_array(ctx->arena, unsigned, module->fatbin.entries.count);
  if (newest) add_cubin(&merge, module->cubin, (size_t)(newest - module->fatbin.entries.items));
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind != CODE_CUBIN || entry == newest) continue;
    Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
    Context quiet = {.arena = &scratch};
    const Cubin *cubin = module_cubin(&quiet, module, entry);
    if (cubin)
      add_cubin(&merge, cubin, entry_at);
    else
      report_copies(ctx, &quiet.diagnostics);
    arena_free(&scratch);
    if (!cubin) return false;
  }
  allow_for_ptx(&merge);
  module->all = newest ? merge.all : module->cubin;
  return true;
}
